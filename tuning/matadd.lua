local gs = require "gridsmith"

return gs.job {
  name   = "matadd",
  source = "../kernels/matadd.cu",
  kernel = "matadd",
  sizes  = gs.device == "host" and { {n = 256} } or { {n = 1024}, {n = 8192} },

  params = {
    gs.param("BLOCK_X", gs.pow2(32, 1024)),
    gs.param("BLOCK_Y", gs.pow2(1, 8)),
    gs.param("VEC", {1, 2, 4}),
    -- The most blocks for each SM. Threads loop over whatever the grid does not cover.
    gs.param("WAVES", {2, 8, 64, 1 << 20}, {macro = false}),
  },
  where = { function(c) return c.BLOCK_X * c.BLOCK_Y <= 1024 end },
  baseline = { BLOCK_X = 256, BLOCK_Y = 1, VEC = 1, WAVES = 1 << 20 },

  block = function(c) return c.BLOCK_X, c.BLOCK_Y end,
  grid  = function(c, s, gpu)
    return gs.min(gs.ceil_div(s.n * s.n, c.BLOCK_X * c.BLOCK_Y * c.VEC), gpu.sm_count * c.WAVES)
  end,

  args = function(s) return {
    gs.output("c", "f32", s.n * s.n),
    gs.input("a", "f32", s.n * s.n, gs.random(1, 10000)),
    gs.input("b", "f32", s.n * s.n, gs.random(1, 10000)),
    gs.derived("n", "i32", s.n),
  } end,

  reference = gs.c_reference("../kernels/matadd_ref.c", "matadd_ref"),
  accepts = true,
  work = function(s) return { bytes = 12 * s.n * s.n } end,
}
