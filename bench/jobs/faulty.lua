local gs = require "gridsmith"

-- So many of its 40 variants read far outside their buffers.
return gs.job {
  name   = "faulty",
  source = "slow.cu",
  kernel = "slow",
  sizes  = { {n = 1024} },
  defines = { block_size_x = 32, ITEMS = 1 },
  params = { gs.param("NUMBER", gs.range(1, 40), {macro = false}) },
  baseline = { NUMBER = 40 },
  block = 32,
  grid  = function(c) return c.NUMBER <= tonumber(gs.options.crashes) and (1 << 24) + c.NUMBER or 32 + c.NUMBER end,
  args  = function(s, c) return {
    gs.output("out", "f32", s.n), gs.input("in", "f32", s.n),
    gs.derived("n", "i32", c.NUMBER <= tonumber(gs.options.crashes) and 1 << 30 or s.n),
  } end,
  search = "exhaustive",
}
