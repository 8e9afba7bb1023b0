-- A kernel with no macros. Its variants are compared with the kernel as it is written.
local gs = require "gridsmith"

return gs.job {
  name   = "fir",
  source = "../kernels/fir.cu",
  kernel = "fir",
  sizes  = { {n = gs.device == "host" and 4096 or 1 << 22, width = 32} },

  params   = { gs.param("BLOCK", gs.pow2(64, 1024), {macro = false}) },
  baseline = { BLOCK = 256 },

  block = function(c) return c.BLOCK end,
  grid  = function(c, s) return gs.ceil_div(s.n, c.BLOCK) end,

  args = function(s) return {
    gs.output("y", "f32", s.n),
    gs.input("x", "f32", s.n + s.width),
    gs.input("taps", "f32", s.width),
    gs.derived("n", "i32", s.n),
    gs.derived("width", "i32", s.width),
  } end,

  accepts = function(_, s) return gs.at_most(s.width, 256) end,
}
