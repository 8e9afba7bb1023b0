-- A genetic algorithm: tournaments choose parents, whose genes are mixed and sometimes mutated.

local POPULATION, MUTATION, PATIENCE = 16, 0.4, 20

---@param t gs.Search
---@param ranked gs.Result[] Best first.
---@return gs.Config
local function child_of(t, ranked)
  local function parent() return ranked[math.min(t:random(#ranked), t:random(#ranked))].config end
  local parents, child = { parent(), parent() }, {}
  for _, param in ipairs(t.params) do
    child[param.name] = parents[t:random(2)][param.name]
  end
  if t:valid(child) and t:random() > MUTATION then return child end
  local mutants = t:neighbours(t:valid(child) and child or parents[1])
  return mutants[t:random(#mutants)] or t:sample(1)[1]
end

---@param t gs.Search
return function(t)
  local population = t:measure(t:sample(POPULATION))
  local idle = 0
  while idle < PATIENCE do
    local before, children, scores = t:best().score, {}, {}
    table.sort(population, function(a, b) return a.score < b.score end)
    population = table.move(population, 1, math.min(#population, POPULATION), 1, {})
    for i, member in ipairs(population) do
      children[i], scores[member.score] = child_of(t, population), true
    end
    for _, child in ipairs(t:measure(children)) do
      if not scores[child.score] then
        population[#population + 1], scores[child.score] = child, true
      end
    end
    idle = t:best().score < before and 0 or idle + 1
  end
end
