-- Finds the cheapest routes across a grid, with a binary heap.
math.randomseed(4)
local width, cost, heap = 100, {}, {}
for cell = 1, width * width do cost[cell] = math.random(9) end
local function push(item)
  local i = #heap + 1
  while i > 1 and heap[i // 2].cost > item.cost do heap[i], i = heap[i // 2], i // 2 end
  heap[i] = item
end
local function pop()
  local top, last, i = heap[1], table.remove(heap), 1
  while 2 * i <= #heap do
    local child = 2 * i
    if child < #heap and heap[child + 1].cost < heap[child].cost then child = child + 1 end
    if heap[child].cost >= last.cost then break end
    heap[i], i = heap[child], child
  end
  if #heap > 0 then heap[i] = last end
  return top
end
local steps = {1, -1, width, -width}
for start = 1, 20 do
  local best = {[start] = 0}
  push({cell = start, cost = 0})
  while #heap > 0 do
    local here = pop()
    for _, step in ipairs(steps) do
      local cell = here.cell + step
      if cost[cell] and here.cost + cost[cell] < (best[cell] or math.huge) then
        best[cell] = here.cost + cost[cell]
        push({cell = cell, cost = best[cell]})
      end
    end
  end
  print(best[width * width // 2 + 50])
end
