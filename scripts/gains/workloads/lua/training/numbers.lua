-- Array arithmetic: a sieve, a matrix product and a checksum.
local composite, primes = {}, {}
for i = 1, 60000 do composite[i] = false end
local size, a, b = 60, {}, {}
for i = 1, size do
  a[i], b[i] = {}, {}
  for j = 1, size do a[i][j], b[i][j] = (i + j) / size, (i - j) / size end
end
local crc, total = 0xffffffff, 0
for _ = 1, 36 do
  primes = {}
  for n = 2, #composite do
    if not composite[n] then
      primes[#primes + 1] = n
      for multiple = n * n, #composite, n do composite[multiple] = true end
    end
  end
  for i = 1, size do
    for j = 1, size do
      local sum, row = 0, a[i]
      for k = 1, size do sum = sum + row[k] * b[k][j] end
      total = total + sum
    end
  end
  for _, prime in ipairs(primes) do
    crc = crc ~ prime
    for _ = 1, 16 do crc = crc & 1 == 1 and crc >> 1 ~ 0xedb88320 or crc >> 1 end
  end
end
print(#primes, crc, math.floor(total))
