// Every command. To add one, give it a file in this folder and a place here.
#pragma once

#include <array>

#include "viewer-cli/common/subcommand.h"

namespace shaderlog::cli {

extern const SubcommandInfo kRunCommand, kSetCommand, kQueryCommand, kTailCommand, kRunsCommand,
    kFramesCommand, kDispatchesCommand, kShadersCommand, kSitesCommand, kFindingsCommand, kVariablesCommand,
    kOutputsCommand, kStatsCommand, kMissingCommand, kDiffCommand, kPlotCommand, kTraceCommand, kDebugCommand,
    kDapCommand, kCfgCommand, kExportCommand, kImportCommand, kForwardCommand, kDeleteCommand, kRelayCommand,
    kCredentialsCommand, kStatusCommand, kDaemonStopCommand, kDoctorCommand, kInstrumentCommand;

// In the order of --help.
inline constexpr std::array kSubcommands{
    &kRunCommand,         &kSetCommand,        &kQueryCommand,      &kTailCommand,    &kRunsCommand,
    &kFramesCommand,      &kDispatchesCommand, &kShadersCommand,    &kSitesCommand,   &kFindingsCommand,
    &kVariablesCommand,   &kOutputsCommand,    &kStatsCommand,      &kMissingCommand, &kDiffCommand,
    &kPlotCommand,        &kTraceCommand,      &kDebugCommand,      &kDapCommand,     &kCfgCommand,
    &kExportCommand,      &kImportCommand,     &kForwardCommand,    &kDeleteCommand,  &kRelayCommand,
    &kCredentialsCommand, &kStatusCommand,     &kDaemonStopCommand, &kDoctorCommand,  &kInstrumentCommand};

}  // namespace shaderlog::cli
