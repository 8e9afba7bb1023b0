---Translates the Python expressions of a T1 problem into Lua. Only the forms below exist here, so
---nothing in a problem file can call anything.
local check = require "gridsmith.check"

local python = {}

---@class Translation
---@field text string Lua.
---@field kind "number"|"boolean"|"string"|"list"
---@field power integer How tightly its outermost operator binds, in Lua.
---@field items? Translation[] Of a list that is written out.

local MAX_LENGTH, MAX_DEPTH, ATOM = 10000, 50, 9
local ARITHMETIC = { ["+"] = 5, ["-"] = 5, ["*"] = 6, ["/"] = 6, ["//"] = 6, ["%"] = 6 }
local COMPARISONS = { ["<"] = "<", ["<="] = "<=", [">"] = ">", [">="] = ">=", ["=="] = "==", ["!="] = "~=" }

local function tokenise(text)
  local tokens, at = {}, text:find "%S"
  while at do
    local token = text:match("^%d*%.?%d+[eE][-+]?%d+", at)
      or text:match("^%d+%.?%d*", at)
      or text:match("^%.%d+", at)
      or text:match("^[%a_][%w_]*", at)
      or text:match("^'[^'\\]*'", at)
      or text:match('^"[^"\\]*"', at)
      or text:match("^[<>=!]=", at)
      or text:match("^%*%*", at)
      or text:match("^//", at)
      or text:match("^<<", at)
      or text:match("^" .. utf8.charpattern, at)
      or text:sub(at, at)
    tokens[#tokens + 1] = token
    at = text:find("%S", at + #token)
  end
  return tokens
end

local function node(text, kind, power) return { text = text, kind = kind, power = power or ATOM } end

local function wrapped(operand, power) return operand.power < power and "(" .. operand.text .. ")" or operand.text end

local function as_number(operand)
  return operand.kind == "boolean" and node("(" .. wrapped(operand, 2) .. " and 1 or 0)", "number") or operand
end

local function as_boolean(operand)
  return operand.kind == "boolean" and operand or node(wrapped(operand, 4) .. " ~= 0", "boolean", 3)
end

local function infix(left, operator, right, kind, power)
  return node(("%s %s %s"):format(wrapped(left, power), operator, wrapped(right, power + 1)), kind, power)
end

local function compared(left, operator, right)
  if left.kind ~= right.kind or operator:find "[<>]" then
    left, right = as_number(left), as_number(right)
  end
  return node(("%s %s %s"):format(wrapped(left, 4), operator, wrapped(right, 4)), "boolean", 3)
end

local function texts_of(list)
  local texts = {}
  for i, item in ipairs(list) do
    texts[i] = item.text
  end
  return table.concat(texts, ", ")
end

local Parser = {}
Parser.__index = Parser

function Parser:refuse(pattern, ...)
  check.that(false, self.place, "cannot translate '%s': %s", self.source:sub(1, 200), pattern:format(...))
end

function Parser:accept(token)
  if self.tokens[self.at] ~= token then return false end
  self.at = self.at + 1
  return true
end

function Parser:expect(token)
  if not self:accept(token) then
    self:refuse(
      "'%s' is not supported there; expected %s",
      self.tokens[self.at] or "the end",
      token and "'" .. token .. "'" or "the end"
    )
  end
end

function Parser:items(closer)
  local list = {}
  while not self:accept(closer) do
    list[#list + 1] = self:expression()
    if self.tokens[self.at] ~= closer then self:expect "," end
  end
  return list
end

---The position of the `for` of a comprehension that starts here, if it is one.
function Parser:find_for()
  local depth = 0
  for at = self.at, #self.tokens do
    local token = self.tokens[at]
    depth = depth + (token:find "^[[(]$" and 1 or token:find "^[%])]$" and -1 or 0)
    if depth < 0 then return nil end
    if depth == 0 and token == "for" then return at end
  end
end

function Parser:list(closer)
  local keyword = self:find_for()
  if not keyword then
    local items = self:items(closer)
    return { text = "{" .. texts_of(items) .. "}", kind = "list", power = ATOM, items = items }
  end
  local start, name = self.at, self.tokens[keyword + 1] or ""
  if not name:find "^[%a_][%w_]*$" then self:refuse "a comprehension needs one plain variable" end
  self.at = keyword + 2
  self:expect "in"
  local source, outer = self:disjunction(), self.names[name]
  self.names[name] = node("v_" .. name, "number")
  local filter = self:accept "if" and as_boolean(self:disjunction()).text or "true"
  self:expect(closer)
  local finish = self.at
  self.at = start
  local element = self:expression()
  self:expect "for"
  self.at, self.names[name] = finish, outer
  return node(
    ("each(%s, function(v_%s) if %s then return %s end end)"):format(source.text, name, filter, element.text),
    "list"
  )
end

function Parser:call(name)
  local arguments = self:find_for() and { self:list ")" } or self:items ")"
  local first = arguments[1] or self:refuse("%s needs an argument", name)
  if (name == "max" or name == "min") and #arguments == 1 then
    local values = first.values or first.kind == "list" and first.text or self:refuse("%s of one value", name)
    return node(("math.%s(%s)"):format(name, values:match "^{(.*)}$" or "table.unpack(" .. values .. ")"), "number")
  end
  if name == "list" then return first end
  if name == "range" then return node("range(" .. texts_of(arguments) .. ")", "list") end
  local known = { max = "max", min = "min", abs = "abs", ceil = "ceil", floor = "floor", int = "floor" }
  for i, argument in ipairs(arguments) do
    arguments[i] = as_number(argument)
  end
  return node(
    ("math.%s(%s)"):format(known[name] or self:refuse("the function '%s' is not supported", name), texts_of(arguments)),
    "number"
  )
end

function Parser:atom()
  local token = self.tokens[self.at] or self:refuse "it ends too soon"
  self.at = self.at + 1
  if token:find "^%.?%d" then return node(token, "number") end
  if token:find "^['\"].*['\"]$" then return node(("%q"):format(token:sub(2, -2)), "string") end
  if token == "True" or token == "False" then return node(token:lower(), "boolean") end
  if token == "[" then return self:list "]" end
  if token == "(" then
    local inner = self:list ")"
    return inner.items and #inner.items == 1 and self.tokens[self.at - 2] ~= "," and inner.items[1] or inner
  end
  if not token:find "^[%a_]" then self:refuse("'%s' is not supported", token) end
  if self:accept "(" then return self:call(token) end
  local value = self.names[token] or self:refuse("'%s' is not a name that is known here", token)
  if not self:accept "[" then return value end
  local index = math.tointeger(tonumber(self:expression().text))
  self:expect "]"
  return index and value.items and value.items[index + 1] or self:refuse("%s has no such item", token)
end

function Parser:unary()
  self.depth = self.depth + 1
  if self.depth > MAX_DEPTH then self:refuse "it is nested too deeply" end
  local result
  if self:accept "-" then
    result = node("-" .. wrapped(as_number(self:unary()), 8), "number", 7)
  else
    result = self:accept "+" and self:unary() or self:atom()
    if self:accept "**" then
      result =
        node(("%s ^ %s"):format(wrapped(as_number(result), ATOM), wrapped(as_number(self:unary()), 8)), "number", 8)
    end
  end
  self.depth = self.depth - 1
  return result
end

function Parser:arithmetic(power)
  if power > 6 then return self:unary() end
  local left = self:arithmetic(power + 1)
  while ARITHMETIC[self.tokens[self.at]] == power do
    local operator = self.tokens[self.at]
    self.at = self.at + 1
    local right = self:arithmetic(power + 1)
    if left.kind == "list" and right.kind == "list" and operator == "+" then
      left = node(("joined(%s, %s)"):format(left.text, right.text), "list")
    elseif as_number(left).kind == "number" and as_number(right).kind == "number" then
      left = infix(as_number(left), operator, as_number(right), "number", power)
    else
      self:refuse("'%s' on a list or a string is not supported", operator)
    end
  end
  return left
end

function Parser:membership(left)
  local result = node("false", "boolean")
  for i, item in ipairs(self:arithmetic(5).items or self:refuse "'in' needs a list that is written out") do
    result = i == 1 and compared(left, "==", item) or infix(result, "or", compared(left, "==", item), "boolean", 1)
  end
  return result
end

function Parser:comparison()
  local left, result = self:arithmetic(5), nil
  if self:accept "in" then return self:membership(left) end
  if self:accept "not" then
    self:expect "in"
    return node("not " .. wrapped(self:membership(left), 7), "boolean", 7)
  end
  while COMPARISONS[self.tokens[self.at]] do
    local operator = COMPARISONS[self.tokens[self.at]]
    self.at = self.at + 1
    local right = self:arithmetic(5)
    local link = compared(left, operator, right)
    left, result = right, result and infix(result, "and", link, "boolean", 2) or link
  end
  return result or left
end

function Parser:negation()
  if not self:accept "not" then return self:comparison() end
  return node("not " .. wrapped(as_boolean(self:negation()), 7), "boolean", 7)
end

---Python's `and` and `or` give one of their operands, which matters when those are numbers.
local function logical(left, operator, right)
  if left.kind == "number" and right.kind == "number" then
    local yes, no = operator == "and" and right or left, operator == "and" and left or right
    return node(("%s and %s or %s"):format(as_boolean(left).text, wrapped(yes, 3), wrapped(no, 2)), "number", 1)
  end
  return infix(as_boolean(left), operator, as_boolean(right), "boolean", operator == "and" and 2 or 1)
end

function Parser:conjunction()
  local left = self:negation()
  while self:accept "and" do
    left = logical(left, "and", self:negation())
  end
  return left
end

function Parser:disjunction()
  local left = self:conjunction()
  while self:accept "or" do
    left = logical(left, "or", self:conjunction())
  end
  return left
end

function Parser:expression()
  local value = self:disjunction()
  if not self:accept "if" then return value end
  local test = as_boolean(self:disjunction())
  self:expect "else"
  local other = as_number(self:expression())
  return node(
    ("%s and %s or %s"):format(wrapped(test, 2), wrapped(as_number(value), 3), wrapped(other, 2)),
    other.kind,
    1
  )
end

---@param source string|number
---@param names table<string, Translation>
---@param place string
---@param kind? "number"|"boolean"
---@return Translation
function python.translate(source, names, place, kind)
  check.that(type(source) == "string" or math.type(source), place, "expected an expression, not %s", check.show(source))
  local parser = setmetatable({ source = tostring(source), names = names, place = place, at = 1, depth = 0 }, Parser)
  if #parser.source > MAX_LENGTH then parser:refuse("it is longer than %d characters", MAX_LENGTH) end
  parser.tokens = tokenise(parser.source)
  local result = parser:expression()
  parser:expect(nil)
  return kind == "boolean" and as_boolean(result) or kind == "number" and as_number(result) or result
end

local LISTS = { math = math, table = { unpack = table.unpack } }

function LISTS.range(first, stop, step)
  if not stop then
    first, stop = 0, first
  end
  step = step or 1
  assert(step ~= 0 and (stop - first) / step <= check.MAX_VALUES, "a range has a step of 0, or too many values")
  local values = {}
  for value = first, stop - (step > 0 and 1 or -1), step do
    values[#values + 1] = value
  end
  return values
end

function LISTS.each(list, element)
  local values = {}
  for _, value in ipairs(list) do
    values[#values + 1] = element(value)
  end
  return values
end

function LISTS.joined(left, right) return table.move(right, 1, #right, #left + 1, left) end

---The translation as a function of a configuration and a size. It can reach only arithmetic.
---@param translation Translation
---@return fun(c?: gs.Config, s?: gs.Size): any
function python.compile(translation)
  return assert(load("local c, s = ... return " .. translation.text, "=expression", "t", LISTS))
end

return python
