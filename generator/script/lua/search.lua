---Runs a search that is written in Lua. It lives in a coroutine, which yields to the scheduler
---each configuration that it wants measured, and "wait" while it needs results.
local check = require "gridsmith.check"
local native = require "gridsmith.native"

local search = {}

local MAX_LISTED, MAX_IDLE_BATCHES, PREDICTED_AT_ONCE = 1000000, 1000, 6144
local Search = {}

---@param name string A shipped search, or a file.
---@param folder? string Where a relative file name starts from.
---@return function?
local function lua_search(name, folder)
  local chunk = native.shipped_search(name)
  if name:find "%.lua$" then chunk = native.load(folder and not name:find "^/" and folder .. "/" .. name or name) end
  if not chunk then return nil end
  local body = chunk()
  check.that(type(body) == "function", name, "a search file must end with `return function(t) ... end`")
  return body
end

---@return function|string strategy A string is one that is built in C.
local function resolve(strategy, place, folder)
  if type(strategy) == "function" then return strategy end
  local found, names = lua_search(check.text(strategy, place, "a strategy"), folder), native.strategy_names()
  for _, name in ipairs(names) do
    if name == strategy then return found or strategy end
  end
  return check.that(
    found,
    place,
    "there is no strategy '%s'%s, or give a .lua file",
    strategy,
    native.suggest(strategy, names)
  )
end

local function new(tools, evals, seconds)
  local used, elapsed = tools.used()
  local t = { params = tools.params, tools = tools, evals = used + evals, seconds = elapsed + seconds, idle = 0 }
  t.size = tools.size
  return setmetatable(
    t,
    {
      __index = function(_, key)
        return Search[key]
          or check.that(false, nil, "t has no '%s'%s", key, native.suggest(tostring(key), check.sorted_keys(Search)))
      end,
    }
  )
end

---Leaves the search function that `t` was given to, however deep the call.
local function finish(t, reason) error({ finished = t, reason = reason }) end

---@return number evals Infinite where there is no limit.
---@return number seconds
function Search:remaining()
  local used, elapsed = self.tools.used()
  return math.max(self.evals - used, 0), math.max(self.seconds - elapsed, 0)
end

local function is_spent(t)
  local evals, seconds = t:remaining()
  return evals <= 0 or seconds <= 0
end

---@return integer count An estimate, if the space is too large to count.
function Search:count()
  local count = self.tools.count()
  return math.tointeger(count) or count
end

---@return gs.Config[]
function Search:configs()
  check.that(self:count() <= MAX_LISTED and self.tools.at(0), nil, "the space is too large to list; use t:sample(n)")
  local list = {}
  for rank = 1, self:count() do
    list[rank] = self.tools.at(rank - 1)
  end
  return list
end

---@param count integer
---@return gs.Config[] sample Distinct and valid; fewer if the space is smaller.
function Search:sample(count)
  check.that(
    math.type(count) and count >= 0 and count <= MAX_LISTED,
    nil,
    "t:sample takes a count from 0 to %d",
    MAX_LISTED
  )
  return self.tools.sample(math.floor(count))
end

---@param config gs.Config
---@return boolean
function Search:valid(config) return self.tools.valid(config) end

local function require_valid(t, config)
  if t:valid(config) then return config end
  check.that(type(config) == "table", nil, "expected a configuration, not %s", check.show(config))
  check.that(false, nil, "%s is not a valid configuration; test it with t:valid first", check.pairs_text(config))
end

---@param config gs.Config
---@return gs.Config[] neighbours The valid configurations that differ in one parameter.
function Search:neighbours(config) return self.tools.neighbours(require_valid(self, config)) end

---@param config gs.Config
---@return integer? threads In a block. Both are nil where there is no script, as under `replay`.
---@return integer? blocks
function Search:shape(config) return self.tools.shape(require_valid(self, config)) end

---What the model of `auto` expects, from all the results so far and from the priors.
---@param list gs.Config[]
---@return gs.Prediction[]
function Search:predict(list)
  local predictions = {}
  for first = 1, #check.list(list, nil, "what t:predict takes"), PREDICTED_AT_ONCE do
    local part = {}
    for i = first, math.min(first + PREDICTED_AT_ONCE - 1, #list) do
      part[#part + 1] = require_valid(self, list[i])
    end
    for i, prediction in ipairs(self.tools.predict(part)) do
      predictions[#predictions + 1], prediction.config = prediction, part[i]
    end
  end
  return predictions
end

---@return gs.Prior[]
function Search:priors()
  local priors = self.tools.priors()
  for number, prior in ipairs(priors) do
    function prior.score(config) return self.tools.prior_score(require_valid(self, config), number) end
  end
  return priors
end

---As math.random, and seeded by --seed.
---@param first? integer
---@param last? integer
---@return number
function Search:random(first, last)
  if not first then return self.tools.random() end
  if not last then
    first, last = 1, first
  end
  return first + math.floor(self.tools.random() * (last - first + 1))
end

local function result_of(t, config)
  local result = t.tools.result(config)
  while not result do
    coroutine.yield "wait"
    result = t.tools.result(config)
  end
  result.config = config
  result.time_ms = result.time_ms or math.huge
  result.score = result.status == "ok" and (result.score or 0) or math.huge
  return result
end

---@return gs.Result? best Nil until something has been measured; a failure if nothing has passed.
function Search:best()
  local config = self.tools.best()
  return config and result_of(self, config)
end

---@param list gs.Config[]
---@return gs.Result[]
function Search:measure(list)
  local results, before, cut_short = {}, self.tools.used(), false
  for _, config in ipairs(check.list(list, nil, "what t:measure takes")) do
    if not self.tools.known(require_valid(self, config)) then
      cut_short = cut_short or is_spent(self)
      if not cut_short then coroutine.yield(config) end
    end
  end
  for i, config in ipairs(list) do
    if self.tools.known(config) then results[i] = result_of(self, config) end
  end
  self.idle = self.tools.used() > before and 0 or self.idle + 1
  if cut_short then finish(self, "the budget is spent") end
  if self.idle >= MAX_IDLE_BATCHES then finish(self, "the search only repeats configurations that it has measured") end
  return results
end

local function run_built_in(t, name)
  local strategy <close> = t.tools.open(name, t:remaining())
  while not is_spent(t) do
    local answer = t.tools.ask(strategy)
    if answer == "done" then break end
    coroutine.yield(answer)
  end
  while t.tools.outstanding() > 0 do
    coroutine.yield "wait"
  end
end

local function with_traceback(problem)
  if type(problem) == "table" and problem.finished then return problem end
  return tostring(problem):find "stack traceback" and problem or debug.traceback(tostring(problem), 2)
end

---@return string reason
local function run(t, strategy)
  local returned, problem
  if type(strategy) == "string" then
    returned, problem = xpcall(run_built_in, with_traceback, t, strategy)
  else
    returned, problem = xpcall(strategy, with_traceback, t)
  end
  if returned then return "the search returned" end
  if type(problem) == "table" and problem.finished == t then return problem.reason end
  error(problem, 0)
end

---@param strategy string|fun(t: gs.Search)
---@param budget? integer|gs.Budget A number is a count of evaluations.
---@return gs.Result? best
function Search:run(strategy, budget)
  budget = math.type(budget) and { evals = budget }
    or check.fields(budget or {}, { "evals", "seconds" }, nil, "a budget")
  local evals, seconds = self:remaining()
  run(
    new(self.tools, math.min(evals, budget.evals or evals), math.min(seconds, budget.seconds or seconds)),
    resolve(strategy, check.caller(), native.folder)
  )
  return self:best()
end

---@param name? string From the command line; the default is the job's own choice.
---@return function|string
function search.choose(name)
  if name then return resolve(name, "--strategy") end
  local strategy, place = require("gridsmith.job").search()
  return resolve(strategy or "auto", place, native.folder)
end

---@param strategy function
---@param tools table<string, function> From generator/script/search_tools.c.
---@param evals number
---@param seconds number
---@return fun(): gs.Config|"wait"|"done", string?
function search.start(strategy, tools, evals, seconds)
  local thread = coroutine.create(function() return "done", run(new(tools, evals, seconds), strategy) end)
  return function()
    local resumed, answer, reason = coroutine.resume(thread)
    if not resumed then error(answer, 0) end
    return answer, reason
  end
end

return search
