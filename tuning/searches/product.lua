-- Finds the best total of threads in a block and the best total of blocks, each as one number.
-- Only then does it try the configurations that split those totals in other ways.

local POOL, POINTS, SPLITS = 20000, 12, 64

---A recording has no launch shapes, so there the totals are the products of the columns so named.
---@param t gs.Search
---@param config gs.Config
---@return number threads
---@return number blocks
local function totals(t, config)
  local threads, blocks = t:shape(config)
  if threads then return threads, blocks end
  threads, blocks = 1, 1
  for name, value in pairs(config) do
    if math.type(value) and name:lower():find "block" then threads = threads * value end
    if math.type(value) and name:lower():find "grid" then blocks = blocks * value end
  end
  return threads, blocks
end

---Measures up to POINTS values of one total, with the other as near to `held` as the space allows.
local function sweep(t, points, varied, other, held)
  local nearest, values, batch = {}, {}, {}
  local function distance(point) return math.abs(math.log((point[other] + 1) / (held + 1))) end
  for _, point in ipairs(points) do
    local known = nearest[point[varied]]
    if not known then values[#values + 1] = point[varied] end
    if not known or distance(point) < distance(known) then nearest[point[varied]] = point end
  end
  table.sort(values)
  local count = math.min(#values, POINTS)
  for i = 1, count do
    batch[i] = nearest[values[(i * #values - 1) // count + 1]].config
  end
  t:measure(batch)
  return totals(t, t:best().config)
end

---@param t gs.Search
return function(t)
  local points = {}
  for i, config in ipairs(t:sample(POOL)) do
    local threads, blocks = totals(t, config)
    points[i] = { config = config, threads = threads, blocks = blocks }
  end
  local tuned_threads = sweep(t, points, "threads", "blocks", points[1].blocks)
  local best_threads, best_blocks = sweep(t, points, "blocks", "threads", tuned_threads)

  local splits = {}
  for _, point in ipairs(points) do
    if point.threads == best_threads and point.blocks == best_blocks and #splits < SPLITS then
      splits[#splits + 1] = point.config
    end
  end
  t:measure(splits)
end
