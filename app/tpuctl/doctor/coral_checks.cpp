#include "app/tpuctl/doctor/checks.h"
#include "app/tpuctl/inference/devices.h"
#include "models/store/installed.h"

namespace tpu::ctl {
namespace {

/// A Coral changes its identity when it gets its firmware, so one rule is not enough.
bool udev_covers_both_identities(const Machine& machine) {
  std::string rules;
  for (const char* folder : {"/etc/udev/rules.d", "/usr/lib/udev/rules.d", "/lib/udev/rules.d",
                             "/usr/local/lib/udev/rules.d"}) {
    for (const auto& file : machine.list(folder)) {
      if (file.extension() == ".rules") rules += machine.text(file);
    }
  }
  const auto has = [&](const char* id) { return rules.find(id) != std::string::npos; };
  return has("1a6e") && has("089a") && has("18d1") && has("9302");
}

Finding link_of(const usb::DeviceInfo& info) {
  const std::string detail = concat("usb:", info.port, " is on ", to_string(info.speed));
  if (info.speed == usb::Speed::kLow || info.speed == usb::Speed::kFull) {
    return {"link", Verdict::kProblem, detail + ", which is far too slow",
            "plug it into a USB 2.0 or 3 port, with no old hub between, and try another cable"};
  }
  if (info.speed == usb::Speed::kSuper) return {"link", Verdict::kOk, detail};
  if (info.identity == usb::Identity::kBootLoader) {
    return {"link", Verdict::kOk, detail + "; it may get faster once it has its firmware"};
  }
  return {"link", Verdict::kOk, detail + "; a USB 3 port and cable, if there are any, are faster"};
}

}  // namespace

void check_corals(Findings& findings, const Machine& machine, usb::Bus& bus) {
  try {
    const std::vector<Coral> corals = probe_corals(bus);
    if (corals.empty()) {
      findings.push_back({"coral", Verdict::kProblem, "no Coral is plugged in",
                          "use a cable that carries data and, on a Pi Zero, the port marked USB; "
                          "`lsusb` should then show 1a6e:089a or 18d1:9302"});
    }
    for (const Coral& coral : corals) {
      const Verdict verdict = coral.access == "free"   ? Verdict::kOk
                              : coral.access == "busy" ? Verdict::kNote
                                                       : Verdict::kProblem;
      findings.push_back({"coral", verdict,
                          concat("usb:", coral.info.port, ": ", coral.state(), ", ", coral.access),
                          coral.problem});
      findings.push_back(link_of(coral.info));
    }
  } catch (const Error& error) {
    findings.push_back({"coral", Verdict::kProblem, "USB cannot be used", error.what()});
  }

  if (udev_covers_both_identities(machine)) {
    findings.push_back(
        {"permissions", Verdict::kOk, "udev rules name both of a Coral's identities"});
  } else {
    findings.push_back(
        {"permissions", Verdict::kNote,
         "no udev rule names both 1a6e:089a and 18d1:9302, so only root can use a Coral",
         "install tpuinfer's package, or copy the source's configs/60-tpuinfer.rules to "
         "/etc/udev/rules.d; then add this user to the group plugdev, log in again and plug the "
         "Coral in again"});
  }
}

void check_self_test(Findings& findings, store::ModelRequest request) try {
  const store::Entry& entry = store::entry_named(store::kSelfTestEntry);
  const Bytes input = store::read_installed(entry, store::Role::kInput).content;
  const Bytes expected = store::read_installed(entry, store::Role::kOutput).content;
  request.model = entry.name;
  request.session.backend = Backend::kUsb;
  const store::OpenModel open = store::open_model(request);
  Slot slot = open.session->run(std::vector<ByteView>{input});

  const ByteView output = slot.output(0);
  size_t wrong = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    wrong += i >= output.size() || output[i] != expected[i];
  }
  const std::string subject = concat(entry.name, " on usb:", open.session->stats().port);
  if (wrong == 0) {
    findings.push_back(
        {"self-test", Verdict::kOk,
         concat(subject, " gave all ", expected.size(), " bytes of Coral's published output")});
  } else {
    findings.push_back({"self-test", Verdict::kProblem,
                        concat(subject, " differs from Coral's published output in ", wrong, " of ",
                               expected.size(), " bytes"),
                        "try --clock low, another cable and a powered hub; if it still differs, "
                        "the Coral or this driver is at fault, so please report it"});
  }
} catch (const Error& error) {
  findings.push_back({"self-test", Verdict::kProblem, "it could not run", error.what()});
}

}  // namespace tpu::ctl
