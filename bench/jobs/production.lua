local gs = require "gridsmith"

return gs.job {
  name     = "production",
  source   = "production.cu",
  kernel   = "scale_rows",
  compiler = "nvcc",
  flags    = { "-std=c++20" },
  sizes    = { {rows = 1024, columns = 2048} },
  params = {
    gs.param("THREADS", gs.range(64, 512, 64)),
    gs.param("WIDTH", {1, 2, 4, 8}),
    gs.param("ROWS", gs.range(1, 8)),
    gs.param("UNROLL", {1, 2, 3, 4}),
  },
  baseline = { THREADS = 256, WIDTH = 8, ROWS = 1, UNROLL = 1 },
  block = function(c) return c.THREADS end,
  grid  = function(c, s) return gs.ceil_div(s.rows, c.ROWS) end,
  args  = function(s) return {
    gs.output("out", "bf16", s.rows * s.columns), gs.input("in", "bf16", s.rows * s.columns, gs.random(-1, 1)),
    gs.derived("rows", "i32", s.rows), gs.derived("columns", "i32", s.columns),
  } end,
  search = "exhaustive",
  specialize = false, -- the peer has nothing like it
}
