-- Coroutines pass messages through queues to handlers that run under pcall.
local queues, handled, failed = {}, 0, 0
local handlers = {
  add = function(...)
    local sum = 0
    for i = 1, select("#", ...) do sum = sum + select(i, ...) end
    return sum
  end,
  largest = function(...) return math.max(...) end,
  check = function(n) return n % 13 ~= 0 and n or error({code = n}) end,
}
local names, tasks = {"add", "largest", "check"}, {}
for id = 1, 50 do
  queues[id] = {{name = "add", id, 1}}
  tasks[id] = coroutine.wrap(function()
    while true do
      local message = table.remove(queues[id], 1)
      if message then
        local ok, value = pcall(handlers[message.name], table.unpack(message))
        if type(value) == "table" then value = value.code end
        if ok then handled = handled + value else failed = failed + 1 end
        table.insert(queues[(id + value) % 50 + 1], {name = names[handled % 3 + 1], handled % 997, id, 7})
      end
      if #queues[id] < 2 or handled % 4 == 0 then coroutine.yield() end
    end
  end)
end
for _ = 1, 6000 do
  for _, task in ipairs(tasks) do task() end
end
print(handled, failed)
