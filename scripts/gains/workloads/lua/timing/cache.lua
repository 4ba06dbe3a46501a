-- A gateway's request path: token buckets limit clients, and an LRU cache holds responses.
math.randomseed(6)
local head, entries, size, buckets = {}, {}, 0, {}
head.newer, head.older = head, head
local function unlink(entry) entry.newer.older, entry.older.newer = entry.older, entry.newer end
local function fetch(key)
  local entry = entries[key]
  local hit = entry ~= nil
  if hit then
    unlink(entry)
  else
    entry = {key = key, body = key:upper()}
    entries[key], size = entry, size + 1
    if size > 2000 then
      entries[head.newer.key], size = nil, size - 1
      unlink(head.newer)
    end
  end
  entry.newer, entry.older = head, head.older
  head.older.newer, head.older = entry, entry
  return hit
end
local function allowed(client, now)
  local bucket = buckets[client] or {tokens = 5, at = now}
  buckets[client] = bucket
  bucket.tokens, bucket.at = math.min(5, bucket.tokens + (now - bucket.at) / 320), now
  if bucket.tokens < 1 then return false end
  bucket.tokens = bucket.tokens - 1
  return true
end
local paths, counts = {}, {hit = 0, miss = 0, refused = 0}
for i = 1, 6000 do paths[i] = "/page/" .. i end
for now = 1, 240000 do
  local outcome = not allowed(math.random(300), now) and "refused"
    or fetch("site" .. paths[math.random(math.random(#paths))]) and "hit" or "miss"
  counts[outcome] = counts[outcome] + 1
end
print(counts.hit, counts.miss, counts.refused)
