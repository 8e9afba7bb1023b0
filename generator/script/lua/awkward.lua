---The small sizes at which a configuration is likely to go wrong. Each size takes its turn while the
---others stay small, and then all move together.
local check = require "gridsmith.check"
local plan = require "gridsmith.plan"
local reach = require "gridsmith.reach"

local awkward = {}

local ALWAYS = { 1, 2, 3, 4, 5, 6, 7, 8, 16, 31, 32, 33, 64, 259 }
local REMAINDERS, NEARBY, MOST_WORK = 7, 32, 1 << 22

local with = reach.with

---The nearest size that is admitted with `name` at `value` or above: a close one, or else a round one.
local function at_least(self, size, name, value)
  for step = 0, NEARBY do
    if self.admits(with(size, name, value + step)) then return with(size, name, value + step) end
  end
  for exponent = 6, 12 do
    local round = with(size, name, -(-value // (1 << exponent)) << exponent)
    if self.admits(round) then return round end
  end
end

---Takes each size as low as is admitted, but not to 0.
local function least_of(self, size)
  for _, name in ipairs(self.free) do
    local step = 1 << 40
    while step > 0 do
      local lower = with(size, name, size[name] - step)
      if lower[name] > 0 and self.admits(lower) then size = lower end
      step = step // 2
    end
    local first = at_least(self, size, name, 1)
    size = first and first[name] < size[name] and first or size
  end
  return size
end

local function blocks_at(self, size, step)
  local planned, shapes = pcall(plan.shapes, plan.scope(self.job, self.config, size, self.gpu))
  local grid = planned and shapes[step] and shapes[step].grid
  return grid and grid[1] * grid[2] * grid[3] or 0
end

---The last value of `name`, from `first` on, before the step's grid grows. Nil if it never does.
local function end_of_block(self, size, name, step, first)
  local blocks, low, high = blocks_at(self, with(size, name, first), step), first, first + MOST_WORK
  if blocks_at(self, with(size, name, high), step) <= blocks then return nil end
  while high - low > 1 do
    local middle = (low + high) // 2
    if blocks_at(self, with(size, name, middle), step) > blocks then
      high = middle
    else
      low = middle
    end
  end
  return low
end

---@return integer[] values Around the multiples of each step's block, and of the work of one block.
---@return integer whole A value at which the last step's blocks all have their full work.
local function values_of(self, base, name)
  local values, whole = { table.unpack(ALWAYS) }, 0
  local function add(...) table.move({ ... }, 1, select("#", ...), #values + 1, values) end
  for step, shape in ipairs(plan.shapes(plan.scope(self.job, self.config, self.size, self.gpu))) do
    local width = shape.block[1]
    local one = end_of_block(self, base, name, step, 1)
    local two = one and end_of_block(self, base, name, step, one + 1)
    add(width, 2 * width, width + 1, width * shape.block[2] * shape.block[3])
    if not one then -- A block loops over this size, in a way that the script does not show.
      add(16 * width, 16 * width + 1)
      one, two = 4 * width, 8 * width
    end
    whole = two or 2 * one
    add(one - 1, one, one + 1)
    for remainder = 0, REMAINDERS do
      add(whole + remainder)
    end
  end
  return values, whole
end

---Nil if the job's data fits its own sizes alone.
local function open(job, config, size, gpu)
  local self = reach.checkable(job, config, size, gpu)
  local start = reach.small_size(self, 1) or self.admits(size) and size
  if self.has_data or not start then return nil end
  self.config, self.gpu, self.free, self.found, self.seen = config, gpu, {}, {}, {}
  for _, name in ipairs(job.size_names) do
    self.free[#self.free + 1] = not self.baked[name] and name or nil
  end
  self.least = least_of(self, start)
  self.base = reach.small_size(self, 5) or self.least
  return self
end

local function add(self, size)
  if not size or self.seen[check.pairs_text(size)] then return end
  self.found[#self.found + 1], self.seen[check.pairs_text(size)] = size, true
end

local function add_past_whole_blocks(self, excess)
  local size = self.base
  for _, name in ipairs(self.free) do
    local _, whole = values_of(self, self.base, name)
    size = at_least(self, size, name, math.max(math.min(whole, 256), self.least[name]) + excess) or size
  end
  add(self, size)
end

---The least, a small odd one, and some that leave a block part empty along every name at once. A
---buffer ends right at an unmapped page only if its bytes are a multiple of its alignment.
---@param job table
---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@return gs.Size[]
function awkward.ragged_sizes(job, config, size, gpu)
  local self = open(job, config, size, gpu)
  if not self then return {} end
  add(self, self.least)
  add(self, reach.small_size(self, 37))
  for _, excess in ipairs { 1, 4, 16 } do
    add_past_whole_blocks(self, excess)
  end
  return self.found
end

---The least comes first.
---@param job table
---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@return gs.Size[]
function awkward.sizes(job, config, size, gpu)
  local self = open(job, config, size, gpu)
  if not self then return {} end
  for _, ragged in ipairs(awkward.ragged_sizes(job, config, size, gpu)) do
    add(self, ragged)
  end
  for _, name in ipairs(self.free) do
    local least = self.least[name]
    for _, value in ipairs((values_of(self, self.base, name))) do
      add(self, value > 0 and at_least(self, self.base, name, value < least and least + value or value))
    end
    add(self, self.admits(with(self.base, name, 0)) and with(self.base, name, 0))
  end
  add_past_whole_blocks(self, 0)
  return self.found
end

return awkward
