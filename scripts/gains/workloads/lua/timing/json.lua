-- Decodes JSON by recursive descent.
local literals = {t = {true, 4}, f = {false, 5}}
local function decode(text, at)
  at = text:find("%S", at)
  local first = text:sub(at, at)
  if first == "{" or first == "[" then
    local result = {}
    repeat
      local key, value = #result + 1, nil
      if first == "{" then key, at = decode(text, at + 1) end
      value, at = decode(text, at + 1)
      result[key] = value
    until text:byte(at) ~= 44
    return result, at + 1
  elseif first == '"' then
    return text:match('^"([^"]*)"()', at)
  elseif literals[first] then
    return literals[first][1], at + literals[first][2]
  end
  local digits, after = text:match("^(-?[%d.]+)()", at)
  return tonumber(digits), after
end
local records = {}
for i = 1, 500 do
  records[i] = ('{"id": %d, "title": "Order %d", "paid": %s, "lines": [{"price": %d.5, "count": %d}]}')
    :format(i, i * 7, i % 3 > 0, i % 90, i % 4)
end
local text, total = "[" .. table.concat(records, ",\n") .. "]", 0
for _ = 1, 90 do
  for _, order in ipairs((decode(text, 1))) do
    if order.paid then total = total + order.lines[1].price * order.lines[1].count end
  end
end
print(total)
