local gs = require "gridsmith"

local FILTER = 15 -- as in the reference

return gs.job {
  name    = "convolution",
  source  = "../kernels/convolution.cu.m4",
  kernel  = "convolution",
  defines = { FILTER = FILTER },
  sizes   = { gs.device == "host" and {width = 70, height = 40} or {width = 4096, height = 4096} },
  size_names = {"width", "height"},

  params = {
    gs.param("BLOCK_X", {4, 8, 16, 32, 64}),
    gs.param("BLOCK_Y", {2, 4, 8, 16, 32}),
    gs.param("TILE_X", {1, 4, 8, 12, 16, 20}),
    gs.param("TILE_Y", {1, 2, 3, 4, 5}),
    gs.param("ROLLED", {false, true}),    -- keep the loop over rows of taps, so that the code stays in the cache
    gs.param("SHARED", {false, true}),    -- stage the input in shared memory
    gs.param("READ_ONLY", {false, true}), -- or else read it through the read-only cache
    gs.param("CONSTANT", {false, true}),  -- read the taps from constant memory, not from a shared copy
    gs.param("PAIRED", {false, true}),    -- let neighbouring outputs share products: 23 for each 30
  },
  where = {
    function(c) return c.BLOCK_X * c.BLOCK_Y >= 64 and c.BLOCK_X * c.BLOCK_Y <= 512 end,
    function(c) return c.TILE_X * c.TILE_Y <= 48 end,
    function(c) return not (c.SHARED and c.READ_ONLY) end,
    function(c) return c.SHARED and c.CONSTANT or c.TILE_X * c.TILE_Y <= 8 end, -- or they compile slowly, and lose
    function(c) return not c.PAIRED or c.SHARED and c.CONSTANT and c.TILE_X >= 8 end,
    function(c) return c.ROLLED or c.TILE_X * c.TILE_Y <= 24 end,
    function(c) return not c.SHARED or (c.BLOCK_X * c.TILE_X + 16) * (c.BLOCK_Y * c.TILE_Y + 14) * 4 <= 47 * 1024 end,
  },
  baseline = { BLOCK_X = 16, BLOCK_Y = 16, TILE_X = 1, TILE_Y = 1, ROLLED = false, SHARED = false, READ_ONLY = false,
               CONSTANT = true, PAIRED = false },
  budget = { evals = 400 },

  block = function(c) return c.BLOCK_X, c.BLOCK_Y end,
  grid  = function(c, s)
    return gs.ceil_div(s.width, c.BLOCK_X * c.TILE_X), gs.ceil_div(s.height, c.BLOCK_Y * c.TILE_Y)
  end,

  args = function(s) return {
    gs.output("out", "f32", s.width * s.height),
    gs.input("in", "f32", (s.width + FILTER - 1) * (s.height + FILTER - 1), gs.random(0, 1)),
    gs.constant("filter", "f32", FILTER * FILTER, gs.random(0, 1)),
    gs.derived("width", "i32", s.width),
    gs.derived("height", "i32", s.height),
  } end,

  reference = gs.c_reference("../kernels/convolution_ref.c", "convolution_ref"),
  accepts = true,
  work = function(s) return { bytes = 8 * s.width * s.height, flops = 2 * FILTER * FILTER * s.width * s.height } end,
}
