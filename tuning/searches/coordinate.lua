-- Treats the parameters as independent: optimises one at a time, until a whole pass gains nothing.

---@param t gs.Search
---@param here gs.Result
---@param name string
---@return gs.Result
local function best_along(t, here, name)
  local line = {}
  for _, config in ipairs(t:neighbours(here.config)) do
    if config[name] ~= here.config[name] then line[#line + 1] = config end
  end
  for _, result in ipairs(t:measure(line)) do
    if result.score < here.score then here = result end
  end
  return here
end

---@param t gs.Search
return function(t)
  t:measure(t:sample(4))
  local here = t:best()
  repeat
    local before = here.score
    for _, param in ipairs(t.params) do
      here = best_along(t, here, param.name)
    end
  until here.score >= before
end
