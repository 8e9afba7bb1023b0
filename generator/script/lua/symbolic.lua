---Integers that remember how they were computed. Each operation works on plain numbers too, so a
---script's size functions run unchanged on either. generator/model/expression.h is the C side.
local check = require "gridsmith.check"

---@class Expression
---@field op string
---@field operands any[]
---@field apply? fun(...): any Of the operands.
---@field read? fun(inputs: table): any For a leaf, in place of `apply`.
---@field weight integer Its nodes, once it is written out.
---@field place string?

local symbolic = {}
local Expression = { __name = "a size" }
local MAX_WEIGHT = 4000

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

---@param node table
---@return Expression
local function new(node)
  node.place, node.weight = check.caller(), 1
  for _, operand in ipairs(node.operands) do
    node.weight = node.weight + (symbolic.is(operand) and operand.weight or 1)
  end
  check.that(node.weight < MAX_WEIGHT, nil, "this size expression is too long to emit; simplify it")
  made[#made + 1] = setmetatable(node, Expression)
  return node
end

---@param op string
---@param read fun(inputs: table): integer
---@param position? integer Of a size.
---@return Expression
function symbolic.leaf(op, read, position) return new { op = op, read = read, operands = { position } } end

---@param value Expression|integer|boolean
---@return Expression|integer
function symbolic.operand(value)
  if symbolic.is(value) then return value end
  if type(value) == "boolean" then
    local node = { op = "truth", number = value and 1 or 0, operands = {}, weight = 1 }
    function node.read() return value end
    return setmetatable(node, Expression)
  end
  local integer = type(value) == "number" and math.tointeger(value)
  return check.that(integer, nil, "%s is not an integer; %s", check.show(value), WAY_OUT)
end

---@param value any
---@param inputs table What the leaves read.
---@return any
function symbolic.evaluate(value, inputs)
  if not symbolic.is(value) then return value end
  if value.read then return value.read(inputs) end
  local operands = {}
  for i, operand in ipairs(value.operands) do
    operands[i] = symbolic.evaluate(operand, inputs)
  end
  return value.apply(table.unpack(operands))
end

---An operation on plain values that is recorded when any operand is an expression.
---@param op string
---@param apply fun(...): any
---@return fun(...): any
function symbolic.operation(op, apply)
  return function(...)
    local a, b, c = ...
    if not (symbolic.is(a) or symbolic.is(b) or symbolic.is(c)) then return apply(...) end
    local operands = { ... }
    for i = 1, select("#", ...) do
      operands[i] = symbolic.operand(operands[i])
    end
    return new { op = op, apply = apply, operands = operands }
  end
end

local DIVISIONS = { ["//"] = true, ["gs.ceil_div"] = true }

---@param op string
---@param apply fun(a: number, b: number): any
---@return fun(a: any, b: any): any
local function binary(op, apply)
  local operation = symbolic.operation(op, apply)
  return function(a, b)
    if not ((math.type(a) or symbolic.is(a)) and (math.type(b) or symbolic.is(b))) then
      check.that(false, nil, "%s takes two numbers, not %s and %s", op, check.show(a), check.show(b))
    end
    check.that(b ~= 0 or not DIVISIONS[op], nil, "%s divides by zero", op)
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

Expression.__add = binary("+", function(a, b) return a + b end)
Expression.__sub = binary("-", function(a, b) return a - b end)
Expression.__mul = binary("*", function(a, b) return a * b end)
Expression.__idiv = binary("//", function(a, b) return a // b end)
Expression.__mod = binary("%", function(a, b) return a % b end)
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

symbolic.ceil_div = binary("gs.ceil_div", function(a, b) return -(-a // b) end)
symbolic.min = folded(binary("gs.min", math.min))
symbolic.max = folded(binary("gs.max", math.max))
symbolic.at_most = binary("gs.at_most", function(a, b) return a <= b end)
symbolic.equal = binary("gs.equal", function(a, b) return a == b end)
symbolic.divides = binary("gs.divides", function(a, b) return a ~= 0 and b % a == 0 end)

local both = symbolic.operation("gs.all", function(a, b) return a and b end)
local choose = symbolic.operation("gs.select", function(condition, yes, no) return condition and yes or no end)

local CONDITIONS = {}
for op in ("gs.at_most gs.equal gs.divides gs.all gs.select"):gmatch "%S+" do
  CONDITIONS[op] = true
end

---@param value any
---@param name string
---@return Expression|boolean
local function condition(value, name)
  local holds = type(value) == "boolean" or symbolic.is(value) and CONDITIONS[value.op]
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
