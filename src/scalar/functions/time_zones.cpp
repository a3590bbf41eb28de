#include "scalar/time_zones.h"

#include <unicode/basictz.h>
#include <unicode/strenum.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "scalar/characters.h"
#include "scalar/date_parser.h"
#include "scalar/functions/call.h"

// Functions that set or change a value's offset from UTC.
namespace tarn::scalar {
namespace {

SqlType offset_type(const SqlType& type) {
  return SqlType::with_scale(TypeId::DateTimeOffset, type.id == TypeId::DateTime ? 3 : type.scale);
}

Int128 stored(const Moment& moment, const SqlType& type, std::string_view function) {
  const std::optional<Int128> result = moment.store(type);
  if (!result) throw Error(messages::offset_overflow, function);
  return *result;
}

/// SWITCHOFFSET keeps the instant, and TODATETIMEOFFSET keeps the clock time.
Kernel set_offset(const Call& call) {
  const SqlType result = offset_type(call.temporal(0, TypeId::DateTimeOffset));
  const bool as_text = call.type(1).is_text();
  const auto compute = [=, name = call.name, keeps_instant = call.name == "switchoffset"](Row row) {
    const std::optional<int64_t> offset = as_text ? std::optional<int64_t>(parse_offset(row.bytes(1))) : row.int64(1);
    if (!offset || std::abs(*offset) > max_offset_minutes) throw Error(messages::invalid_offset, name);
    const Moment moment = Moment::load(row.integer(0), result);
    const int64_t clock = keeps_instant ? moment.utc() + *offset * one_minute : moment.microseconds;
    return stored({clock, static_cast<int>(*offset)}, result, name);
  };
  return {.arguments = {result, as_text ? call.type(1) : int_type}, .result = result, .body = per_row(compute)};
}

using Zone = std::shared_ptr<const icu::BasicTimeZone>;

/// Its name, and the zone of the tz database that it stands for.
struct WindowsZone {
  std::string name;
  icu::UnicodeString id;
};

/// By their names in lower case.
const std::map<std::string, WindowsZone>& windows_zones() {
  static const auto all = [] {
    std::map<std::string, WindowsZone> zones;
    UErrorCode status = U_ZERO_ERROR;
    const std::unique_ptr<icu::StringEnumeration> ids(icu::TimeZone::createEnumeration(status));
    while (const icu::UnicodeString* id = U_SUCCESS(status) ? ids->snext(status) : nullptr) {
      icu::UnicodeString windows_name;
      if (icu::TimeZone::getWindowsID(*id, windows_name, status).isEmpty()) continue;
      WindowsZone zone;
      windows_name.toUTF8String(zone.name);
      icu::TimeZone::getIDForWindowsID(windows_name, nullptr, zone.id, status);
      zones.emplace(ascii_lower(zone.name), zone);
    }
    return zones;
  }();
  return all;
}

Zone find_zone(std::string_view name) {
  name = trim_trailing_spaces(name);
  const auto found = windows_zones().find(ascii_lower(name));
  const icu::UnicodeString id = found != windows_zones().end() ? found->second.id : icu::UnicodeString::fromUTF8(name);
  const std::shared_ptr<const icu::TimeZone> zone(icu::TimeZone::createTimeZone(id));
  if (*zone == icu::TimeZone::getUnknown()) throw Error(messages::unknown_time_zone, excerpt(name));
  return std::static_pointer_cast<const icu::BasicTimeZone>(zone);
}

/// In minutes. A clock time that was skipped or repeated is read by the offset from before the change.
int offset_in(const Zone& zone, int64_t microseconds, bool is_clock_time) {
  const auto milliseconds = static_cast<UDate>(floor_divide(microseconds, one_millisecond));
  int32_t standard = 0;
  int32_t daylight = 0;
  UErrorCode status = U_ZERO_ERROR;
  if (is_clock_time) {
    zone->getOffsetFromLocal(milliseconds, UCAL_TZ_LOCAL_FORMER, UCAL_TZ_LOCAL_FORMER, standard, daylight, status);
  } else {
    zone->getOffset(milliseconds, false, standard, daylight, status);
  }
  return std::clamp((standard + daylight) / 60'000, -max_offset_minutes, max_offset_minutes);
}

Kernel at_time_zone(const Call& call) {
  const SqlType type = call[0].is_null_literal() ? datetime_type : call.type(0);
  if (type.id < TypeId::SmallDateTime || type.id > TypeId::DateTimeOffset) call.reject(0);
  const SqlType result = offset_type(type);
  const auto body = [=](std::span<const ColumnView> arguments, size_t rows, ColumnWriter& output) {
    std::map<std::string_view, Zone> zones;
    for (size_t row = 0; row < rows; ++row) {
      if (any_is_null(arguments, row)) {
        output.set_null(row);
        continue;
      }
      Zone& zone = zones[arguments[1].bytes(row)];
      if (!zone) zone = find_zone(arguments[1].bytes(row));
      int64_t utc = Moment::load(arguments[0].integer(row), type).utc();
      if (type.id != TypeId::DateTimeOffset) utc -= offset_in(zone, utc, true) * one_minute;
      const int offset = offset_in(zone, utc, false);
      output.set(row, stored({utc + offset * one_minute, offset}, result, "AT TIME ZONE"));
    }
  };
  return {.arguments = {type, call.only_text(1)}, .result = result, .body = body};
}

Kernel server_zone(const Call& call) {
  const std::string name = call.name == "current_timezone" ? "(UTC) Coordinated Universal Time" : "UTC";
  return {.result = SqlType::varchar(256), .body = always(Value::of(SqlType::varchar(256), name)), .can_fail = false};
}

constexpr auto functions = std::to_array<Function>({
    {"at_time_zone", 2, 2, at_time_zone},
    {"current_timezone", 0, 0, server_zone},
    {"current_timezone_id", 0, 0, server_zone},
    {"switchoffset", 2, 2, set_offset},
    {"todatetimeoffset", 2, 2, set_offset},
});

}  // namespace

std::span<const Function> time_zone_functions() { return functions; }

std::vector<ZoneState> windows_zones_at(int64_t time) {
  std::vector<ZoneState> states;
  for (const auto& [key, zone] : windows_zones()) {
    int32_t standard = 0;
    int32_t daylight = 0;
    UErrorCode status = U_ZERO_ERROR;
    find_zone(key)->getOffset(static_cast<UDate>(floor_divide(time, one_millisecond)), 0, standard, daylight, status);
    states.push_back(
        {zone.name, static_cast<int>((standard + daylight) * one_millisecond / one_minute), daylight != 0});
  }
  return states;
}

}  // namespace tarn::scalar
