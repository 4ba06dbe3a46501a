-- Counts placements of queens by backtracking, and plays the game of life.
local function place(size, row, columns, rising, falling)
  if row > size then return 1 end
  local count = 0
  for column = 1, size do
    if not (columns[column] or rising[row + column] or falling[row - column]) then
      columns[column], rising[row + column], falling[row - column] = true, true, true
      count = count + place(size, row + 1, columns, rising, falling)
      columns[column], rising[row + column], falling[row - column] = false, false, false
    end
  end
  return count
end
for size = 4, 10 do print(place(size, 1, {}, {}, {})) end
local alive, population = {[5050] = true, [5051] = true, [5149] = true, [5150] = true, [5250] = true}, 0
for _ = 1, 1800 do
  local neighbours, born = {}, {}
  for cell in pairs(alive) do
    for dy = -100, 100, 100 do
      for dx = -1, 1 do neighbours[cell + dy + dx] = (neighbours[cell + dy + dx] or 0) + 1 end
    end
  end
  for cell, count in pairs(neighbours) do
    if count == 3 or count == 4 and alive[cell] then born[cell], population = true, population + 1 end
  end
  alive = born
end
print(population)
