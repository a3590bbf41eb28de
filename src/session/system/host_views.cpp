#include <fmt/format.h>
#include <sys/utsname.h>

#include <fstream>

#include "engine/database.h"
#include "scalar/time_zones.h"
#include "session/system/view_declaration.h"

// The machine, and how the server was started.
namespace tarn::session {
namespace {

/// Empty if it is not there.
std::string system_release_field(const std::string& name) {
  std::ifstream file("/etc/os-release");
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(name + "=")) continue;
    std::erase(line, '"');
    return line.substr(name.size() + 1);
  }
  return "";
}

Rows host(const ViewContext& /*context*/) {
  utsname names{};
  uname(&names);
  const std::string_view machine = names.machine;
  return {{names.sysname, system_release_field("NAME"), system_release_field("VERSION_ID"), "", null, 0,
           machine == "x86_64" ? "X64" : machine}};
}

Rows time_zones(const ViewContext& context) {
  Rows rows;
  for (const auto& [name, offset, is_summer_time] : scalar::windows_zones_at(context.state.options.scalar.now)) {
    rows.push_back({name,
                    fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 60, std::abs(offset) % 60),
                    is_summer_time});
  }
  return rows;
}

Rows configurations(const ViewContext& context) {
  const engine::DatabaseOptions& options = context.state.engine.options();
  Rows rows;
  // Nothing can be changed while the server runs, so each range holds one value.
  const auto add = [&](int id, std::string_view name, int64_t value, std::string_view description) {
    rows.push_back({id, name, value, value, value, value, description, false, false});
  };
  add(124, "default language", 0, "us_english, the only language");
  add(1127, "two digit year cutoff", 2049, "The latest year that two digits stand for");
  add(1539, "max degree of parallelism", options.threads, "Threads that run queries, as --threads sets them");
  add(1544, "max server memory (MB)", static_cast<int64_t>(options.memory >> 20), "The memory that --memory sets");
  add(1562, "clr enabled", 0, "There is no CLR");
  add(16390, "xp_cmdshell", 0, "There is no command shell");
  return rows;
}

}  // namespace

std::vector<SystemView> host_views() {
  return {
      {"sys", "time_zone_info", time_zones, "name sysname, current_utc_offset nvarchar(6), is_currently_dst bit"},
      {"sys", "dm_os_host_info", host,
       "host_platform nvarchar(256), host_distribution nvarchar(256), host_release nvarchar(256), "
       "host_service_pack_level nvarchar(256), host_sku int, os_language_version int, host_architecture nvarchar(256)"},
      {"sys", "configurations", configurations,
       "configuration_id int, name nvarchar(35), value int, minimum int, maximum int, value_in_use int, "
       "description nvarchar(255), is_dynamic bit, is_advanced bit"},
  };
}

}  // namespace tarn::session
