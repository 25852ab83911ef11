-- Posts one review over and over, with a new declaration every `period` requests.
-- Arguments: the body's file, the period, a number to count from, and perhaps a body that opens each period.
local parts, opening, period, sent, first, current = nil, nil, 1, 0, 0, nil

local function read(path)
  local pieces = {}
  for piece in (assert(io.open(path)):read("*a") .. "@N@"):gmatch("(.-)@N@") do
    pieces[#pieces + 1] = piece
  end
  return pieces
end

local function post(pieces)
  local body = table.concat(pieces, string.format("%d", first + sent / period))
  return wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
end

function init(args)
  parts, period, first = read(args[1]), tonumber(args[2]), tonumber(args[3])
  opening = args[4] and read(args[4])
end

function request()
  local opens = sent % period == 0
  if opens then
    current = post(parts)
  end
  local chosen = opens and opening and post(opening) or current
  sent = sent + 1
  return chosen
end

function done(summary, latency)
  local e = summary.errors
  print(string.format('{"requests": %d, "seconds": %f, "p99_ms": %f, "errors": %d}', summary.requests,
    summary.duration / 1e6, latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout))
end
