local gs = require "gridsmith"

return gs.job {
  name   = "simple",
  source = "../kernels/simple.cu",
  kernel = "simple",
  sizes  = { {n = gs.device == "host" and 48 or 2048} },

  params = {
    gs.param("BLOCK_X", gs.pow2(1, 1024)),
    gs.param("BLOCK_Y", gs.pow2(1, 32)),
    gs.param("GRID_X", gs.device == "host" and {1, 3} or {33, 66, 132, 256, 528, 1024, 4096}, {macro = false}),
    gs.param("GRID_Y", {1, 2, 4, 8, 16}, {macro = false}),
  },
  where = { function(c) return c.BLOCK_X * c.BLOCK_Y >= 32 and c.BLOCK_X * c.BLOCK_Y <= 1024 end },
  baseline = { BLOCK_X = 16, BLOCK_Y = 16, GRID_X = gs.device == "host" and 1 or 1024, GRID_Y = 16 },

  block = function(c) return c.BLOCK_X, c.BLOCK_Y end,
  grid  = function(c) return c.GRID_X, c.GRID_Y end,

  args = function(s) return {
    gs.inout("a", "u32", s.n * s.n, gs.random(1, 10000)),
    gs.input("b", "u32", s.n * s.n, gs.random(1, 10000)),
    gs.derived("n", "i32", s.n),
    gs.scalar("repeats", "i32", 200, { also = {0, 3} }),
  } end,

  reference = gs.c_reference("../kernels/simple_ref.c", "simple_ref"),
  accepts = true,
}
