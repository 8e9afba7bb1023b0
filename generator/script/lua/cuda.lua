---Finds the kernels and the structs in CUDA source. parameters.lua asks a compiler about their types.
local native = require "gridsmith.native"

local cuda = {}

---@class Kernel
---@field name string With its namespaces.
---@field template? string Its template parameters.
---@field parameters string[] As they are written.
---@field body string

---@param source string
---@return Kernel[] kernels
---@return table<string, string> bodies Of whatever else has one, by name.
function cuda.kernels(source)
  local kernels, bodies = {}, {}
  for _, declaration in ipairs(native.declarations(source)) do
    kernels[#kernels + 1] = declaration.kernel
      and {
        name = declaration.kernel,
        template = declaration.template_header:match "<(.+)>$",
        parameters = declaration.parameters,
        body = declaration.body,
      }
    for _, name in ipairs(#declaration.parameters == 0 and declaration.names or {}) do
      bodies[name] = declaration.body
    end
  end
  return kernels, bodies
end

---@param text string
---@param word string
---@return boolean
function cuda.mentions(text, word) return text:find("%f[%w_]" .. word .. "%f[^%w_]") ~= nil end

---A string as Lua source.
---@param text string
---@return string
function cuda.quoted(text) return (("%q"):format(text):gsub("\n", "n")) end

---A job's name, from a kernel's.
---@param kernel string
---@return string
function cuda.job_name(kernel) return (kernel:gsub("<.*", ""):match "([%a_][%w_]*)%s*$" or "kernel") end

return cuda
