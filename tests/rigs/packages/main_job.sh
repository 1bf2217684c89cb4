# shellcheck shell=bash
# What every package must do. Sourced by a rig that defines `run PROGRAM ARGUMENT...`.

# expect WHAT COMMAND...
expect() {
  if "${@:2}"; then
    echo "ok: $1"
  else
    echo "FAILED: $1" >&2
    exit 1
  fi
}

prints() {
  local printed
  printed=$("${@:2}" 2>&1) && grep -Eq -- "$1" <<<"$printed" && return
  echo "$printed" >&2
  return 1
}

# A Pi's encoder appears only where its device does.
has_every_element() {
  local printed
  printed=$(run drone-feed --config "$1" --check) &&
    ! grep 'this machine has no' <<<"$printed" | grep -v v4l2h264enc
}

streams_and_records() {
  run drone-feed --source demo --rtsp 127.0.0.1:0 --duration "$1" --record recordings \
    --results feed.jsonl --snapshot feed.png >feed.log 2>&1 &
  local feed=$! url=''
  while [[ ! $url ]] && kill -0 $feed 2>/dev/null; do
    sleep 0.2
    url=$(sed -nE 's/^Stream: +(rtsp:\S+)$/\1/p' feed.log)
  done
  run gst-launch-1.0 -q rtspsrc location="$url" protocols=tcp latency=0 ! rtph264depay ! \
    avdec_h264 ! identity eos-after=6 ! videoconvert ! pngenc ! \
    multifilesink location=viewed-%d.png
  wait $feed && [[ -s viewed-4.png && -s feed.png && $(find recordings -name '*.ts' -size +0) ]] &&
    grep -q '"label": *"gate"' feed.jsonl && return
  cat feed.log >&2
  return 1
}

# These readers are C++ libraries, which on Raspberry Pi OS are not the ones that were linked against.
reads_yaml_and_xml() {
  echo 'names: {0: hoop, 1: pennant, 2: cone}' >labels.yaml
  echo '<?xml version="1.0"?><opencv_storage><K>0.6 0 0.5 0 0.8 0.5 0 0 1</K></opencv_storage>' >lens.xml
  printf '%s\n' 'version = 1' 'view.calibration = "lens.xml"' 'view.pitch_degrees = 0' \
    'mavlink.listen = "127.0.0.1:0"' >lens.toml
  prints '3, from labels.yaml' run tpuctl info builtin --labels-file labels.yaml &&
    grep -q 'in pixels' <(run drone-feed --config lens.toml --source demo --rtsp 127.0.0.1:0 \
      --duration 1 2>&1)
}

# main_job PROFILES SECONDS: in the current folder, which must be empty and writable.
main_job() {
  local profile
  expect "the shortest pipeline" \
    run gst-launch-1.0 -q videotestsrc num-buffers=3 ! tpuinfer ! fakesink
  expect "tpuctl runs the driver" prints '"wall_us"' \
    run tpuctl bench builtin --backend sim --count 2 --json
  for profile in "$1"/*.toml; do
    expect "the elements of ${profile##*/} are installed" has_every_element "$profile"
  done
  expect "a viewer gets the flight, and gates are found" streams_and_records "$2"
  expect "labels and a lens are read" reads_yaml_and_xml
}
