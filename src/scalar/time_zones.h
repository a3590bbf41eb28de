#pragma once

#include <string>
#include <vector>

namespace tarn::scalar {

struct ZoneState {
  std::string name;
  int offset_minutes = 0;
  bool is_summer_time = false;
};

/// The Windows zones that AT TIME ZONE takes, at a time in microseconds since 1970, UTC.
std::vector<ZoneState> windows_zones_at(int64_t time);

}  // namespace tarn::scalar
