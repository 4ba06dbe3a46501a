-- Usage: lua mix.lua [ROUNDS | forever]
--
-- Exercises the interpreter loop, calls, tables, strings, coroutines and the collector, and prints a
-- checksum that depends only on ROUNDS (default 200). A round takes a few milliseconds.

local function fibonacci(n)
	if n < 2 then
		return n
	end
	return fibonacci(n - 1) + fibonacci(n - 2)
end

local function count_primes(limit)
	local composite, count = {}, 0
	for n = 2, limit do
		if not composite[n] then
			count = count + 1
			for multiple = n * n, limit, n do
				composite[multiple] = true
			end
		end
	end
	return count
end

local function median_of_shuffled(size, seed)
	local values = {}
	for i = 1, size do
		seed = (seed * 48271) % 2147483647
		values[i] = seed % 10000
	end
	table.sort(values, function(a, b) return a > b end)
	return values[size // 2]
end

local function count_distinct_words(size)
	local words, seen, distinct = {}, {}, 0
	for i = 1, size do
		words[i] = string.format("w%x", i * i % 257)
	end
	for word in table.concat(words, " "):gmatch("%w+") do
		word = word:upper()
		if not seen[word] then
			seen[word] = true
			distinct = distinct + 1
		end
	end
	return distinct
end

local Tree = {}
Tree.__index = Tree

function Tree.grow(depth)
	local children = depth > 0 and { Tree.grow(depth - 1), Tree.grow(depth - 1) } or {}
	return setmetatable(children, Tree)
end

function Tree:size()
	local size = 1
	for _, child in ipairs(self) do
		size = size + child:size()
	end
	return size
end

local function sum_roots(count)
	local roots = coroutine.wrap(function()
		for n = 1, count do
			coroutine.yield(math.sqrt(n))
		end
	end)
	local sum = 0
	for root in roots do
		sum = sum + root
	end
	return math.floor(sum)
end

local rounds = arg[1] == "forever" and math.maxinteger or math.tointeger(tonumber(arg[1] or 200))
assert(rounds, "usage: lua mix.lua [ROUNDS | forever]")

local checksum = 0
for round = 1, rounds do
	checksum = checksum * 31 + fibonacci(20) + count_primes(10000) + median_of_shuffled(1000, round)
		+ count_distinct_words(1000) + Tree.grow(9):size() + sum_roots(1000)
	checksum = checksum % 1000000007
end
print(checksum)
