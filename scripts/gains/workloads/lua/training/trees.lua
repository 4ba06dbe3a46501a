-- Builds persistent search trees and folds over them with closures: recursion and garbage.
math.randomseed(3)
local function insert(node, key)
  if not node then return {key = key} end
  if key < node.key then
    return {key = node.key, left = insert(node.left, key), right = node.right}
  elseif key > node.key then
    return {key = node.key, left = node.left, right = insert(node.right, key)}
  end
  return node
end
local function fold(node, step, value)
  if node == nil then return value end
  return fold(node.right, step, step(fold(node.left, step, value), node.key))
end
local result = 0
for _ = 1, 140 do
  local tree
  for _ = 1, 500 do tree = insert(tree, math.random(2000)) end
  for factor = 1, 20 do
    result = fold(tree, function(sum, key) return (sum * factor + key) % 1000003 end, result)
  end
end
print(result)
