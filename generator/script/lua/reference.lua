---Says how a size's inputs and right outputs are made.
local arguments = require "gridsmith.arguments"
local check = require "gridsmith.check"
local plan = require "gridsmith.plan"

local reference = {}

local CALL = [[
/* Made by Gridsmith: calls %s with a list of pointers to its arguments. */
#include "%s"

#include <stdint.h>

void gs_%s(void **values) {
%s    %s(%s);
}
]]

local function field_type(field)
  return arguments.TYPES[field.type].bytes == 2 and "uint16_t" or arguments.TYPES[field.type].c
end

---A unit of C that defines gs_ENTRY. It includes the user's file, so that the compiler checks the
---call. A struct's type has no name that we know, so such a call goes through a cast.
local function c_unit(job, given, entry, list)
  local structs, types, values = {}, {}, {}
  for i, argument in ipairs(list) do
    local c_type = argument.role == "struct" and "gs_struct" .. i or arguments.TYPES[argument.type].c
    if argument.role == "struct" then
      local fields = {}
      for k, field in ipairs(argument.fields) do
        fields[k] = ("%s %s;"):format(field_type(field), field.c_name)
      end
      structs[#structs + 1] = ("    typedef struct { %s } %s;\n"):format(table.concat(fields, " "), c_type)
    end
    if argument.role ~= "scratch" and not argument.inline then
      local by_value = not argument.align
      types[#types + 1] = by_value and c_type or "void *"
      values[#values + 1] = (by_value and "*(" .. c_type .. " *)values[%d]" or "values[%d]"):format(i - 1)
    end
  end
  local callee = #structs == 0 and given.name
    or ("void (*volatile callee)(%s) = (void *)%s;\n    callee"):format(table.concat(types, ", "), given.name)
  return {
    language = "c",
    source = given.file,
    ["function"] = given.name,
    include = job.include,
    text = CALL:format(given.name, given.file, entry, table.concat(structs), callee, table.concat(values, ", ")),
  }
end

local function expected_fills(given, scope, list)
  local outputs, names, fills = check.resolve(given.outputs, scope.s), {}, {}
  for _, argument in ipairs(list) do
    if argument.rel then names[#names + 1] = argument.name end
  end
  check.fields(outputs, names, given.place, "gs.expect")
  for i, argument in ipairs(list) do
    fills[i] = false
    if argument.rel then
      local fill = check.that(outputs[argument.name], given.place, "gs.expect lacks the output '%s'", argument.name)
      fills[i] = arguments.fill(
        fill,
        { name = argument.name, type = argument.type, count = argument.count, place = given.place }
      )
    end
  end
  return fills
end

---@param scope Scope
---@return table
function reference.make(scope)
  local job = scope.job
  local given, list = job.reference, plan.make(scope).arguments
  local verifier = job.verify or job.reference_kind == "c" and given
  return {
    init = job.init and c_unit(job, job.init, "init", list),
    verify = verifier and c_unit(job, verifier, "reference", list) or nil,
    call = job.reference_kind == "c" and c_unit(job, given, "reference", list) or nil,
    files = job.reference_kind == "files" and expected_fills(given, scope, list) or nil,
    plan = job.reference_kind == "kernel" and plan.make(scope, given.step)
      or job.reference_kind == "baseline" and plan.make(scope)
      or nil,
  }
end

return reference
