-- Suggests the nearest words of a dictionary, by edit distance.
math.randomseed(5)
local function word()
  local letters = {}
  for i = 1, math.random(4, 10) do letters[i] = string.char(96 + math.random(16)) end
  return table.concat(letters)
end
local function distance(a, b)
  local previous, current = {}, {}
  for j = 1, #b + 1 do previous[j] = j - 1 end
  for i = 1, #a do
    local letter = a:byte(i)
    current[1] = i
    for j = 1, #b do
      local change = letter == b:byte(j) and 0 or 1
      current[j + 1] = math.min(previous[j + 1] + 1, current[j] + 1, previous[j] + change)
    end
    previous, current = current, previous
  end
  return previous[#b + 1]
end
local dictionary = {}
for i = 1, 1000 do dictionary[i] = word() end
for _ = 1, 35 do
  local typed, ranked = word(), {}
  for i, entry in ipairs(dictionary) do ranked[i] = {entry, distance(typed, entry) * 1000 + i} end
  table.sort(ranked, function(a, b) return a[2] < b[2] end)
  print(typed, ranked[1][1], ranked[2][1])
end
