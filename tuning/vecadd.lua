local gs = require "gridsmith"

return gs.job {
  name   = "vecadd",
  source = "../kernels/vecadd.cu",
  kernel = "vecadd",
  sizes  = { {n = gs.device == "host" and 50000 or 1 << 26} },

  params = {
    gs.param("BLOCK", gs.pow2(64, 1024)),
    gs.param("VEC", {1, 2, 4}),
    gs.param("ITEMS", {1, 2, 4, 8}),
  },
  baseline = { BLOCK = 256, VEC = 1, ITEMS = 1 },

  block = function(c) return c.BLOCK end,
  grid  = function(c, s) return gs.ceil_div(s.n, c.BLOCK * c.VEC * c.ITEMS) end,

  args = function(s) return {
    gs.output("c", "f32", s.n),
    gs.input("a", "f32", s.n, gs.random(-1, 1)),
    gs.input("b", "f32", s.n, gs.random(-1, 1)),
    gs.derived("n", "u64", s.n),
  } end,

  reference = gs.c_reference("../kernels/vecadd_ref.c", "vecadd_ref"),
  accepts = true,
  check_sizes = { {n = 1}, {n = 1001}, {n = 100003} },
  work = function(s) return { bytes = 12 * s.n } end,
}
