-- Simulated annealing. Several chains step together, so that each batch compiles in parallel.

local CHAINS, HOT, COLD = 8, 0.2, 0.005

---@param t gs.Search
return function(t)
  local steps = math.min(t:remaining(), 400, 2 * t:count()) // CHAINS + 1
  local chains = t:measure(t:sample(CHAINS))
  for step = 1, 2 * steps do
    local temperature = HOT * (COLD / HOT) ^ math.min(step / steps, 1)
    local moves = {}
    for i, here in ipairs(chains) do
      local neighbours = t:neighbours(here.config)
      moves[i] = neighbours[t:random(#neighbours)] or t:sample(1)[1]
    end
    for i, there in ipairs(t:measure(moves)) do
      local loss = (there.score - chains[i].score) / math.abs(chains[i].score)
      if there.score <= chains[i].score or t:random() < math.exp(-loss / temperature) then chains[i] = there end
    end
    -- The worst chain starts again from the best point so far.
    table.sort(chains, function(a, b) return a.score < b.score end)
    chains[#chains] = t:best()
  end
end
