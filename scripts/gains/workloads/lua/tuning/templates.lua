-- Fills in a page template, escapes the values and wraps the text.
local template = "<li class='${kind}'>${user.name} wrote: ${text} (${votes} votes)</li>"
local entities = {["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;"}
local function render(context)
  return (template:gsub("%${([%w.]+)}", function(path)
    local value = context
    for name in path:gmatch("[^.]+") do value = value[name] end
    return (tostring(value):gsub("[<>&]", entities))
  end))
end
local function wrap(text, width)
  local lines, line = {}, ""
  for word in text:gmatch("%S+") do
    if #line + #word >= width then lines[#lines + 1], line = line, word else line = line .. " " .. word end
  end
  return table.concat(lines, "\n") .. "\n" .. line
end
local length = 0
for i = 1, 25000 do
  length = length + #wrap(render({kind = i % 2 == 0 and "even" or "odd", user = {name = "user" .. i},
    text = ("if a < b & b > c then so be it; "):rep(i % 4), votes = i % 100}), 40)
end
print(length)
