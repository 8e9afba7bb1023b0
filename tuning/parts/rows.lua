-- RMSNorm and softmax in both 16-bit types. A caller adds the sizes and the reference.
local gs = require "gridsmith"

local ELEMENTS = { f16 = "__half", bf16 = "__nv_bfloat16" }

local function job(kernel, element, fields)
  local is_softmax = kernel == "softmax"
  return gs.job {
    name    = kernel .. "_" .. element,
    source  = "../kernels/rows.cu",
    kernel  = kernel,
    defines = { ELEMENT = ELEMENTS[element] },
    flags   = { "--use_fast_math" },
    sizes   = fields.sizes,
    domain  = fields.domain,
    size_names = {"rows", "columns"},

    params = {
      gs.param("LANES", gs.pow2(8, 1024)),
      gs.param("ROWS", gs.pow2(1, 16)),
      gs.param("KEPT", {1, 2, 3, 4, 6, 8}),
    },
    where = { function(c) return c.LANES * c.ROWS >= 64 and c.LANES * c.ROWS <= math.max(c.LANES, 256) end },
    baseline = { LANES = 256, ROWS = 1, KEPT = 1 },

    block = function(c) return c.LANES, c.ROWS end,
    grid  = function(c, s) return gs.ceil_div(s.rows, c.ROWS) end,

    args = function(s)
      local list = {
        gs.output("y", element, s.rows * s.columns, { tolerance = {abs = is_softmax and 1e-7 or 1e-4} }),
        gs.input("x", element, s.rows * s.columns, gs.random(-4, 4)),
        gs.derived("rows", "i32", s.rows),
        gs.derived("columns", "i32", s.columns),
      }
      if not is_softmax then
        table.insert(list, 3, gs.input("weight", element, s.columns, gs.random(0.5, 1.5)))
        table.insert(list, 4, gs.scalar("epsilon", "f32", 1e-6))
      end
      return list
    end,

    reference = fields.reference(kernel),
    accepts = function(_, s) return gs.divides(8, s.columns) end,
    work = function(s) return { bytes = 4 * s.rows * s.columns } end,
  }
end

return function(fields)
  return {
    job("rmsnorm", "f16", fields), job("rmsnorm", "bf16", fields),
    job("softmax", "f16", fields), job("softmax", "bf16", fields),
  }
end
