-- A game loop: objects with inherited methods move, bounce and collide.
math.randomseed(1)
local Body = {}
Body.__index = Body
function Body:move(dt)
  self.x, self.y = self.x + self.dx * dt, self.y + self.dy * dt
  if self.x < 0 or self.x > 100 then self.dx = -self.dx end
  if self.y < 0 or self.y > 100 then self.dy = -self.dy end
end
function Body:distance(other) return math.sqrt((self.x - other.x) ^ 2 + (self.y - other.y) ^ 2) end
function Body:hit() self.alive = false end
local Tank = setmetatable({}, Body)
Tank.__index = Tank
function Tank:hit()
  self.armour = self.armour - 1
  if self.armour <= 0 then Body.hit(self) end
end
local function spawn()
  local body = {x = math.random() * 100, y = math.random() * 100, dx = math.random() - 0.5,
    dy = math.random() - 0.5, alive = true, armour = 5}
  return setmetatable(body, math.random(3) == 1 and Tank or Body)
end
local bodies, deaths = {}, 0
for i = 1, 200 do bodies[i] = spawn() end
for _ = 1, 3000 do
  for i, body in ipairs(bodies) do
    body:move(0.5)
    if body:distance(bodies[i % #bodies + 1]) < 8 then body:hit() end
    if not body.alive then bodies[i], deaths = spawn(), deaths + 1 end
  end
end
print(deaths)
