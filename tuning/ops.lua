-- Four jobs over every size that a model is likely to have. A plain kernel is quicker to ask than NumPy.
local gs = require "gridsmith"

local domain = { rows = gs.between(1, 32768), columns = gs.between(128, 16384, 8) }
if gs.device == "host" then domain = { rows = gs.between(1, 5), columns = gs.between(128, 256, 64) } end

return require "parts.rows" {
  domain = domain,
  reference = function(kernel)
    return gs.kernel_reference {
      source = "../kernels/rows_plain.cu", kernel = kernel .. "_plain", block = 32,
      grid = function(_, s) return s.rows end,
    }
  end,
}
