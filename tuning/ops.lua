-- RMSNorm and softmax with their gradients, for every shape and type that a model is likely to have.
local gs = require "gridsmith"

local ELEMENTS = { f16 = "__half", bf16 = "__nv_bfloat16", f32 = "float" }
local WIDTHS = { f16 = 8, bf16 = 8, f32 = 4 } -- the elements in a vector
local ROUNDING = { f16 = 1e-3, bf16 = 8e-3, f32 = 1e-5 } -- of a gradient, as a share of its norm
local is_host = gs.device == "host"

local function defines(_, s) return { ELEMENT = ELEMENTS[s.T] } end
local function block(c) return c.LANES, c.ROWS end
local function matrix(role, name, s, ...) return gs[role](name, s.T, {s.rows, s.columns}, ...) end
local function weight(s) return gs.input("weight", s.T, {s.columns}, gs.random(0.5, 1.5)) end
local function gradient(name, s, shape) return gs.output(name, s.T, shape, { compare = gs.norm(ROUNDING[s.T]) }) end
local function pitch() return gs.derived("pitch", "i64", gs.stride("x", 1)) end
local function is_aligned(_, s) return gs.divides(WIDTHS[s.T], gs.stride("x", 1)) end

-- Adds what the four jobs share. The kernel takes the rows and the columns after the job's `args`.
local function job(name, types, matrices, fields)
  local own = fields.args
  fields.name, fields.defines, fields.flags = name, defines, { "--use_fast_math" }
  fields.domain = {
    T = gs.one_of(types),
    rows = gs.between(1, is_host and 5 or 32768),
    columns = is_host and gs.between(128, 256, 64) or gs.between(128, 16384, 8),
  }
  fields.size_names = { "T", "rows", "columns" }
  fields.specialize = false -- These kernels take their block and their vectors from macros already.
  fields.where = { function(c) return c.LANES * c.ROWS >= 64 and c.LANES * c.ROWS <= math.max(c.LANES, 256) end }
  function fields.work(s) return { bytes = matrices * s.rows * s.columns * 16 // WIDTHS[s.T] } end
  function fields.args(s, c, gpu)
    local all = own(s, c, gpu)
    all[#all + 1], all[#all + 2] = gs.derived("rows", "i32", s.rows), gs.derived("columns", "i32", s.columns)
    return all
  end
  return gs.job(fields)
end

local function reference(name, lanes, grid)
  local source, kernel = "../kernels/rows_plain.cu", name .. "_plain"
  return gs.kernel_reference { source = source, kernel = kernel, defines = defines, block = lanes, grid = grid }
end

-- A job whose blocks each take a few rows, and then end.
local function by_rows(name, types, matrices, fields)
  fields.source, fields.kernel, fields.block = "../kernels/rows.cu", name, block
  fields.params = {
    gs.param("LANES", gs.pow2(8, 1024)), gs.param("ROWS", gs.pow2(1, 16)), gs.param("KEPT", {1, 2, 3, 4, 6, 8}),
  }
  fields.baseline = { LANES = 256, ROWS = 1, KEPT = 1 }
  fields.reference = reference(name, 32, function(_, s) return s.rows end)
  function fields.grid(c, s) return gs.ceil_div(s.rows, c.ROWS) end
  return job(name, types, matrices, fields)
end

local function blocks(c, s, gpu) return gs.min(gs.ceil_div(s.rows, c.ROWS), c.WAVES * gpu.sm_count) end

local ALL, HALVES = { "f16", "bf16", "f32" }, { "f16", "bf16" }

return {
  by_rows("rmsnorm", ALL, 2, {
    args = function(s) return {
      matrix("output", "y", s), matrix("input", "x", s, gs.random(-4, 4)), weight(s),
      gs.scalar("epsilon", "f32", 1e-6), pitch(),
    } end,
    accepts = is_aligned,
    backward = "rmsnorm_backward",
  }),

  job("rmsnorm_backward", ALL, 3, {
    source = "../kernels/rmsnorm_backward.cu",
    params = {
      gs.param("LANES", gs.pow2(32, 1024)), gs.param("ROWS", gs.pow2(1, 8)), gs.param("KEPT", {1, 2, 3, 4}),
      gs.param("WAVES", {1, 2, 4}, {macro = false}),
    },
    args = function(s, c, gpu) return {
      gradient("dx", s, {s.rows, s.columns}), gradient("dweight", s, {s.columns}),
      matrix("input", "dy", s, gs.random(-1, 1)), matrix("input", "x", s, gs.random(-4, 4)), weight(s),
      gs.scalar("epsilon", "f32", 1e-6), pitch(), gs.scratch("of_blocks", "f32", blocks(c, s, gpu) * s.columns),
    } end,
    steps = {
      {
        kernel = "rmsnorm_backward", block = block, grid = blocks,
        args = { "dx", "of_blocks", "dy", "x", "weight", "epsilon", "pitch", "rows", "columns" },
      },
      {
        kernel = "add_blocks", block = {32, 32}, grid = function(_, s) return gs.ceil_div(s.columns, 32) end,
        args = function(s, c, gpu)
          return { "dweight", "of_blocks", gs.derived("blocks", "i32", blocks(c, s, gpu)), "columns" }
        end,
      },
    },
    accepts = function(c, s)
      return gs.all(is_aligned(c, s), gs.at_most(s.columns, c.LANES * c.KEPT * WIDTHS[s.T]))
    end,
    reference = reference("rmsnorm_backward", {32, 32}, function(_, s)
      return gs.ceil_div(s.columns, 256) + gs.ceil_div(s.rows, 32)
    end),
  }),

  by_rows("softmax", HALVES, 2, {
    args = function(s) return {
      matrix("output", "y", s, { tolerance = {abs = 1e-7} }), matrix("input", "x", s, gs.random(-4, 4)), pitch(),
    } end,
    accepts = is_aligned,
    backward = "softmax_backward",
  }),

  by_rows("softmax_backward", HALVES, 3, {
    args = function(s) return {
      gradient("dx", s, {s.rows, s.columns}),
      matrix("input", "dy", s, gs.random(-1, 1)), matrix("input", "y", s, gs.random(0, 1)),
    } end,
  }),
}
