-- Traces rays through spheres, with overloaded operators on vectors.
local Vector = {}
Vector.__index = Vector
local function vector(x, y, z) return setmetatable({x = x, y = y, z = z}, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, k) return vector(a.x * k, a.y * k, a.z * k) end
function Vector:dot(b) return self.x * b.x + self.y * b.y + self.z * b.z end
function Vector:unit() return self * (1 / math.sqrt(self:dot(self))) end
local spheres, light = {}, vector(1, 2, -1):unit()
for i = 1, 8 do spheres[i] = vector(i % 3 * 2 - 2, i // 3 * 2 - 2, 5 + i % 2) end
local function trace(origin, direction, depth)
  local nearest, centre = math.huge, nil
  for _, sphere in ipairs(spheres) do
    local offset = sphere - origin
    local along = offset:dot(direction)
    local inside = 1 - offset:dot(offset) + along * along
    if inside > 0 then
      local distance = along - math.sqrt(inside)
      if distance > 1e-6 and distance < nearest then nearest, centre = distance, sphere end
    end
  end
  if not centre or depth == 0 then return 0.1 end
  local point = origin + direction * nearest
  local normal = point - centre
  local reflected = direction - normal * (2 * direction:dot(normal))
  return math.max(0, normal:dot(light)) + trace(point, reflected, depth - 1) / 2
end
local size, brightness = 175, 0
for y = 1, size do
  for x = 1, size do
    brightness = brightness + trace(vector(0, 0, 0), vector(x / size - 0.5, y / size - 0.5, 1):unit(), 3)
  end
end
print(math.floor(brightness))
