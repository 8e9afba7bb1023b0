-- The kernels of plain.cu. Each has only its block to tune, and a usual block as its baseline.
local gs = require "gridsmith"

local function output(count) return gs.output("y", "f32", count) end
local function input(name, count) return gs.input(name, "f32", count, gs.random(0, 1)) end

-- `buffers` gives the arguments before the sizes, which follow in the order of `passed`.
local function job(name, size, passed, buffers, fields)
  fields.name, fields.source, fields.kernel, fields.sizes = name, "plain.cu", name, { size }
  fields.specialize = gs.options.specialize ~= "false"
  fields.tolerance = { rel = 1e-4 }
  fields.args = function(s)
    local all = buffers(s)
    for _, extent in ipairs(passed) do
      all[#all + 1] = gs.derived(extent, "i32", s[extent])
    end
    return all
  end
  return gs.job(fields)
end

local function line(blocks)
  return {
    params = { gs.param("X", gs.pow2(32, 1024), {macro = false}) },
    baseline = { X = 256 },
    block = function(c) return c.X end,
    grid = function(c, s) return blocks(s, c.X) end,
  }
end

local function threads(count)
  return line(function(s, block) return gs.ceil_div(count(s), block) end)
end

local function plane()
  return {
    params = { gs.param("X", gs.pow2(8, 256), {macro = false}), gs.param("Y", gs.pow2(1, 32), {macro = false}) },
    where = { function(c) return c.X * c.Y >= 32 end },
    baseline = { X = 32, Y = 8 },
    block = function(c) return c.X, c.Y end,
    grid = function(c, s) return gs.ceil_div(s.n, c.X), gs.ceil_div(s.n, c.Y) end,
  }
end

local function area(s) return s.rows * s.columns end
local function volume(s) return s.tokens * s.heads * s.width end
local function image(s) return { output(s.n * s.n), input("x", s.n * s.n) } end
local MATRIX, BOTH = { rows = 8192, columns = 1024 }, { "rows", "columns" }

return {
  job("saxpy", { n = 1 << 24 }, { "n" }, function(s)
    return { gs.inout("y", "f32", s.n, gs.random(0, 1)), input("x", s.n), gs.scalar("a", "f32", 2) }
  end, threads(function(s) return s.n end)),
  job("bias_gelu", MATRIX, BOTH, function(s)
    return { output(area(s)), input("x", area(s)), input("bias", s.columns) }
  end, threads(area)),
  job("split_heads", { tokens = 8192, heads = 12, width = 96 }, { "tokens", "heads", "width" }, function(s)
    return { output(volume(s)), input("x", volume(s)) }
  end, threads(volume)),
  job("embed", MATRIX, BOTH, function(s)
    return { output(area(s)), gs.input("ids", "i32", s.rows, gs.random(0, 4095)), input("table", 4096 * s.columns) }
  end, threads(area)),
  job("column_sums", { rows = 1024, columns = 16384 }, BOTH, function(s)
    return { output(s.columns), input("x", area(s)) }
  end, threads(function(s) return s.columns end)),
  job("potential", { n = 16384 }, { "n" }, function(s)
    return { output(s.n), input("points", 2 * s.n) }
  end, threads(function(s) return s.n end)),
  job("row_norm", MATRIX, BOTH, function(s)
    return { output(area(s)), input("x", area(s)) }
  end, threads(function(s) return 32 * s.rows end)),
  job("row_sums", MATRIX, { "columns" }, function(s)
    return { output(s.rows), input("x", area(s)) }
  end, line(function(s) return s.rows end)),
  job("transpose", { n = 4096 }, { "n" }, image, plane()),
  job("heat", { n = 4096 }, { "n" }, image, plane()),
  job("box_blur", { n = 2048, radius = 2 }, { "n", "radius" }, image, plane()),
  job("square", { n = 1024 }, { "n" }, image, plane()),
}
