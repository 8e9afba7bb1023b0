---Finds the simplest formula of the sizes that gives every number which was observed.
local formulas = {}

local MOST_FACTORS, MOST_PAIRED_FACTORS, LARGEST_OFFSET = 4, 2, 2
local DIVISORS, WARP = { 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024 }, 32

---@class Observation
---@field size gs.Size
---@field value integer
---@field block? integer The extent of the block, where the value is that of the grid.

---@class GridFormula ceil(multiplier * factors / divisor), and also divided by the block if `per_thread`.
---@field factors string[]
---@field multiplier integer
---@field divisor integer
---@field per_thread boolean

---Every product of up to so many names, the shortest first. A name may stand twice.
local function products(names, most)
  local all, previous = {}, { { last = 1 } }
  for _ = 1, most do
    local longer = {}
    for _, product in ipairs(previous) do
      for i = product.last, #names do
        local own = { last = i, table.unpack(product) }
        own[#own + 1] = names[i]
        longer[#longer + 1] = own[#own - 2] ~= names[i] and own or nil
      end
    end
    previous = longer
    table.move(longer, 1, #longer, #all + 1, all)
  end
  return all
end

---As a real, which cannot overflow.
local function value_of(factors, size)
  local value = 1.0
  for _, name in ipairs(factors) do
    value = value * size[name]
  end
  return value
end

local function text_of(factors, coefficient)
  return (coefficient == 1 and "" or coefficient .. " * ") .. "s." .. table.concat(factors, " * s.")
end

local function with_offset(text, offset)
  return offset == 0 and text or ("%s %s %d"):format(text, offset > 0 and "+" or "-", math.abs(offset))
end

local function holds(observations, predict)
  for _, observation in ipairs(observations) do
    if predict(observation) ~= observation.value then return false end
  end
  return true
end

local function as_multiple(names, observations, offset)
  local first = observations[1]
  for _, factors in ipairs(products(names, MOST_FACTORS)) do
    local coefficient = math.tointeger((first.value - offset) / value_of(factors, first.size))
    local function predict(each) return coefficient * value_of(factors, each.size) + offset end
    if coefficient and coefficient > 0 and holds(observations, predict) then
      return with_offset(text_of(factors, coefficient), offset)
    end
  end
end

local function as_sum(names, observations, offset)
  local terms = products(names, MOST_PAIRED_FACTORS)
  for i, left in ipairs(terms) do
    for _, right in ipairs(table.move(terms, i + 1, #terms, 1, {})) do
      local function predict(each) return value_of(left, each.size) + value_of(right, each.size) + offset end
      if holds(observations, predict) then
        return with_offset(text_of(left, 1) .. " + " .. text_of(right, 1), offset)
      end
    end
  end
end

---Lua for a constant, a multiple of a product or the sum of two products; the last two perhaps a little off.
---@param names string[]
---@param observations Observation[]
---@return string?
function formulas.of_count(names, observations)
  local first = observations[1].value
  if holds(observations, function() return first end) then return tostring(first) end
  for turn = 0, 2 * LARGEST_OFFSET do
    local offset = (turn + 1) // 2 * (turn % 2 == 0 and 1 or -1)
    local text = as_multiple(names, observations, offset) or as_sum(names, observations, offset)
    if text then return text end
  end
end

---@param formula GridFormula
---@param size gs.Size
---@param block integer
---@return integer
function formulas.grid_at(formula, size, block)
  local share = formula.divisor * (formula.per_thread and block or 1)
  return math.ceil(formula.multiplier * value_of(formula.factors, size) / share)
end

---@param formula GridFormula
---@param block string Lua for the block's extent.
---@return string
function formulas.grid_text(formula, block)
  local work, share = text_of(formula.factors, formula.multiplier), tostring(formula.divisor)
  if formula.per_thread then share = formula.divisor == 1 and block or share .. " * " .. block end
  return share == "1" and work or ("gs.ceil_div(%s, %s)"):format(work, share)
end

---Every formula that gives these grids, the simplest first.
---@param names string[]
---@param observations Observation[]
---@param per_thread boolean
---@return GridFormula[]
function formulas.of_grid(names, observations, per_thread)
  local found = {}
  for rank = 0, #DIVISORS do
    local multiplier, divisor = rank == 1 and WARP or 1, DIVISORS[math.max(rank, 1)]
    for _, factors in ipairs((per_thread or rank ~= 1) and products(names, MOST_FACTORS) or {}) do
      local formula = { factors = factors, multiplier = multiplier, divisor = divisor, per_thread = per_thread }
      local fits = holds(observations, function(each) return formulas.grid_at(formula, each.size, each.block) end)
      found[#found + 1] = fits and formula or nil
    end
  end
  return found
end

return formulas
