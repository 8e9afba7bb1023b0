local gs = require "gridsmith"

local function blocks(c, s, gpu)
  return gs.min(gs.ceil_div(s.n * s.n, c.BLOCK * c.VEC * c.ITEMS), gpu.sm_count * c.WAVES)
end

return gs.job {
  name   = "mean",
  source = "../kernels/mean.cu",
  sizes  = { {n = gs.device == "host" and 200 or 8192} },

  params = {
    gs.param("BLOCK", gs.pow2(128, 1024)),
    gs.param("VEC", {1, 4}),
    gs.param("ITEMS", {1, 2, 4, 8}),
    gs.param("LAST_BLOCK", {256, 1024}),
    gs.param("WAVES", {1, 2, 4, 8, 16, 32}, {macro = false}),
  },
  baseline = { BLOCK = 256, VEC = 1, ITEMS = 1, LAST_BLOCK = 256, WAVES = 8 },

  steps = {
    { kernel = "mean_shares", block = function(c) return c.BLOCK end, grid = blocks,
      args = {"shares", "values", "count"} },
    { kernel = "mean_finish", block = function(c) return c.LAST_BLOCK end, grid = 1,
      args = function(s, c, gpu)
        return {"mean", "shares", gs.derived("blocks", "i32", blocks(c, s, gpu)), "count"}
      end },
  },

  args = function(s, c, gpu) return {
    gs.output("mean", "f32", 1, {align = 4}),
    gs.input("values", "f32", s.n * s.n, gs.random(1, 10000)),
    gs.scratch("shares", "f32", blocks(c, s, gpu)),
    gs.derived("count", "u64", s.n * s.n),
  } end,

  reference = gs.c_reference("../kernels/mean_ref.c", "mean_ref"),
  accepts = function(_, s) return gs.at_most(1, s.n) end,
  work = function(s) return { bytes = 4 * s.n * s.n } end,
}
