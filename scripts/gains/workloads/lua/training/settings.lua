-- Writes nested tables as Lua source, loads them back and copies them.
local function serialize(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local fields = {}
  for key, field in pairs(value) do
    fields[#fields + 1] = "[" .. serialize(key) .. "] = " .. serialize(field)
  end
  table.sort(fields)
  return "{" .. table.concat(fields, ", ") .. "}"
end
local function copy(value)
  if type(value) ~= "table" then return value end
  local result = {}
  for key, field in pairs(value) do result[key] = copy(field) end
  return result
end
local length = 0
for i = 1, 9000 do
  local settings = {name = "host" .. i, ports = {80, 443, i}, secure = i % 2 == 0,
    limits = {memory = i * 64, files = {soft = 1024, hard = 4096}}, tags = {"web", "zone" .. i % 5}}
  local text = serialize(settings)
  local loaded = assert(load("local settings = " .. text .. " return settings"))()
  for _ = 1, 3 do loaded = copy(loaded) end
  length = length + #text + loaded.ports[3]
end
print(length)
