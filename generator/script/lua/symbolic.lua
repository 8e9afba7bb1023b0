---Integers that remember how they were computed. Each operation works on plain numbers too, so a
---script's size functions run unchanged on either. generator/runtime/arithmetic.h is the C side.
local check = require "gridsmith.check"

---@class Expression
---@field text string C, with `math` for the overflow flag.
---@field apply fun(...): any
---@field operands any[]
---@field place string?

local symbolic = {}
local Expression = { __name = "a size" }

---@type Expression[] Every expression since the last `symbolic.start`.
local made = {}

local WAY_OUT = "a job with `accepts` computes sizes with + - * // %, gs.ceil_div, gs.min, gs.max and gs.select, and "
  .. "compares them with gs.divides, gs.at_most and gs.equal; use those, or remove `accepts`"
symbolic.WAY_OUT = WAY_OUT

---@param value any
---@return boolean
function symbolic.is(value) return getmetatable(value) == Expression end

---@return Expression[] made Fills as expressions are made.
function symbolic.start()
  made = {}
  return made
end

---@param text string
---@param apply fun(...): any
---@param operands any[]
---@return Expression
function symbolic.new(text, apply, operands)
  made[#made + 1] =
    setmetatable({ text = text, apply = apply, operands = operands, place = check.caller() }, Expression)
  return made[#made]
end

---@param value Expression|integer|boolean
---@return string
function symbolic.text(value)
  if symbolic.is(value) then return value.text end
  if type(value) == "boolean" then return tostring(value) end
  local integer = type(value) == "number" and math.tointeger(value)
  check.that(integer, nil, "%s is not an integer; %s", check.show(value), WAY_OUT)
  return integer == math.mininteger and "INT64_MIN" or tostring(integer)
end

---@param value any
---@param inputs table What the leaves read.
---@return any
function symbolic.evaluate(value, inputs)
  if not symbolic.is(value) then return value end
  if #value.operands == 0 then return value.apply(inputs) end
  local operands = {}
  for i, operand in ipairs(value.operands) do
    operands[i] = symbolic.evaluate(operand, inputs)
  end
  return value.apply(table.unpack(operands))
end

---An operation on plain values that is recorded when any operand is an expression.
---@param pattern string
---@param apply fun(...): any
---@return fun(...): any
function symbolic.operation(pattern, apply)
  return function(...)
    local a, b, c = ...
    if not (symbolic.is(a) or symbolic.is(b) or symbolic.is(c)) then return apply(...) end
    local operands, texts = { ... }, {}
    for i = 1, select("#", ...) do
      texts[i] = symbolic.text(operands[i])
    end
    local text = pattern:format(table.unpack(texts))
    check.that(#text < 20000, nil, "this size expression is too long to emit; simplify it")
    return symbolic.new(text, apply, operands)
  end
end

---@param name string
---@param pattern string
---@param apply fun(a: number, b: number): any
---@return fun(a: any, b: any): any
local function binary(name, pattern, apply)
  local operation = symbolic.operation(pattern, apply)
  return function(a, b)
    if not ((math.type(a) or symbolic.is(a)) and (math.type(b) or symbolic.is(b))) then
      check.that(false, nil, "%s takes two numbers, not %s and %s", name, check.show(a), check.show(b))
    end
    check.that(b ~= 0 or not pattern:find "div", nil, "%s divides by zero", name)
    return operation(a, b)
  end
end

---@param combine fun(a: any, b: any): any
---@return fun(...): any
local function folded(combine)
  return function(result, ...)
    for i = 1, select("#", ...) do
      result = combine(result, (select(i, ...)))
    end
    return result
  end
end

Expression.__add = binary("+", "gs_add(math, %s, %s)", function(a, b) return a + b end)
Expression.__sub = binary("-", "gs_sub(math, %s, %s)", function(a, b) return a - b end)
Expression.__mul = binary("*", "gs_mul(math, %s, %s)", function(a, b) return a * b end)
Expression.__idiv = binary("//", "gs_floor_div(math, %s, %s)", function(a, b) return a // b end)
Expression.__mod = binary("%", "gs_mod(math, %s, %s)", function(a, b) return a % b end)
Expression.__unm = function(a) return 0 - a end

for event, shown in pairs {
  div = "/",
  pow = "^",
  lt = "< or >",
  le = "<= or >=",
  band = "&",
  bor = "|",
  bxor = "~",
  bnot = "~",
  shl = "<<",
  shr = ">>",
  concat = "..",
} do
  Expression["__" .. event] = function() check.that(false, nil, "cannot record '%s' on a size; %s", shown, WAY_OUT) end
end

symbolic.ceil_div = binary("gs.ceil_div", "gs_ceil_div(math, %s, %s)", function(a, b) return -(-a // b) end)
symbolic.min = folded(binary("gs.min", "gs_min(%s, %s)", math.min))
symbolic.max = folded(binary("gs.max", "gs_max(%s, %s)", math.max))
symbolic.at_most = binary("gs.at_most", "(%s <= %s)", function(a, b) return a <= b end)
symbolic.equal = binary("gs.equal", "(%s == %s)", function(a, b) return a == b end)
symbolic.divides = binary("gs.divides", "gs_is_factor(%s, %s)", function(a, b) return a ~= 0 and b % a == 0 end)

local both = symbolic.operation("(%s && %s)", function(a, b) return a and b end)
local choose = symbolic.operation("(%s ? %s : %s)", function(condition, yes, no) return condition and yes or no end)

---@param value any
---@param name string
---@return Expression|boolean
local function condition(value, name)
  local holds = type(value) == "boolean" or symbolic.is(value) and (value.text:find "^%(" or value.text:find "^gs_is_")
  check.that(holds, nil, "%s takes a condition, such as gs.at_most(a, b), not %s", name, check.show(value))
  return value
end

---@return Expression|boolean
function symbolic.all(...)
  local result = true
  for i = 1, select("#", ...) do
    local term = condition(select(i, ...), "gs.all")
    if result == true then
      result = term
    elseif term ~= true then
      result = both(result, term)
    end
  end
  return result
end

---@param test Expression|boolean
---@param yes Expression|integer
---@param no Expression|integer
---@return Expression|integer
function symbolic.select(test, yes, no)
  if symbolic.is(condition(test, "gs.select")) then return choose(test, yes, no) end
  return test and yes or no
end

return symbolic
