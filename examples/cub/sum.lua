-- Tunes the policy of CUB's DeviceReduce, with CUDA 13: gridsmith build examples/cub/sum.lua
local gs = require "gridsmith"

local ROOM = 1 << 17 -- bytes: CUB keeps one partial sum for each block

return gs.job {
  name     = "cub_sum",
  source   = "sum.cu",
  launcher = "sum",
  sizes    = { {n = 1 << 24} },
  accepts  = function(_, s) return gs.at_most(1, s.n) end,

  params = {
    gs.param("BLOCK_SIZE", gs.pow2(128, 1024)),
    gs.param("ITEM_COUNT", {8, 16, 24, 32}),
    gs.param("VECTOR_LENGTH", {2, 4}),
    gs.param("REDUCTION", {"BLOCK_REDUCE_WARP_REDUCTIONS", "BLOCK_REDUCE_RAKING"}),
    gs.param("LOADING", {"LOAD_LDG", "LOAD_DEFAULT"}),
  },
  baseline = { BLOCK_SIZE = 256, ITEM_COUNT = 16, VECTOR_LENGTH = 4, -- CUB's own choice
               REDUCTION = "BLOCK_REDUCE_WARP_REDUCTIONS", LOADING = "LOAD_LDG" },
  search = "exhaustive",

  args = function(s) return {
    gs.output("total", "f32", 1, {align = 4}),
    gs.input("values", "f32", s.n),
    gs.scratch("room", "u8", ROOM),
    gs.derived("room_bytes", "u64", ROOM),
    gs.derived("n", "u32", s.n),
  } end,

  reference = gs.c_reference("sum_ref.c", "sum_ref"),
  work      = function(s) return { bytes = 4 * s.n } end,
}
