-- Formats an access log, parses it with patterns and ranks its pages.
math.randomseed(2)
local methods, lines = {"GET", "GET", "POST", "PUT"}, {}
for i = 1, 65000 do
  lines[i] = ('10.0.%d.%d "%s /Shop/item-%d?q=a%%20b&page=%d" %d %d'):format(math.random(9),
    math.random(250), methods[math.random(4)], math.random(900), i % 7, i % 11 == 0 and 404 or 200,
    math.random(9000))
end
local function unescape(hex) return string.char(tonumber(hex, 16)) end
local bytes, errors, letters = {}, 0, 0
for line in table.concat(lines, "\n"):gmatch("[^\n]+") do
  local method, path, query, status, size = line:match('^[%d.]+ "(%u+) ([^?]+)%?(%S*)" (%d+) (%d+)$')
  for key, value in query:gmatch("(%w+)=([^&]*)") do
    letters = letters + #key + #value:gsub("%%(%x%x)", unescape)
  end
  local page = method .. " " .. path:lower()
  bytes[page] = (bytes[page] or 0) + tonumber(size)
  if status ~= "200" then errors = errors + 1 end
end
local pages = {}
for page in pairs(bytes) do pages[#pages + 1] = page end
table.sort(pages, function(a, b) return bytes[a] > bytes[b] or bytes[a] == bytes[b] and a < b end)
print(errors, letters, table.unpack(pages, 1, 5))
