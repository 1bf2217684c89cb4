#!/bin/busybox sh
# shellcheck shell=dash
# Runs the camera alone and then drone-feed, and marks the spans that the host is to count.
# The kernel's command line sets SECONDS_COUNTED, TUNED and SYMBOLS.
# shellcheck source=tests/rigs/kernel/start.sh
. /start.sh

# mark NAME: the time, and the USB controller's interrupts so far.
mark() {
  echo "MARK $1 $(awk 'NR == 1 { time = $1 } /usb/ { print time, $2 }' /proc/uptime /proc/interrupts)"
}

# span NAME PROCESS SIGNAL SECONDS: the signal makes drone-feed print its counters.
span() {
  kill "-$3" "$2"
  mark "$1"
  sleep "$4"
  kill "-$3" "$2"
  mark "$1"
  sleep 0.1
  grep ' r-xp ' "/proc/$2/maps" | sed "s/^/MAP_$1 /"
}

LD_PRELOAD=/lib/camera_scene.so gst-launch-1.0 -q v4l2src ! \
  video/x-raw,format=NV12,width=640,height=480,framerate=25/1 ! fakesink >/dev/null &
camera=$!
until [ -e /tmp/registry ]; do sleep 0.1; done
sleep 0.6
span camera $camera 0 1.2
kill $camera
wait $camera

# What "tpuctl tune" leaves. Its trial would take the emulator many minutes.
export TPUINFER_STORE=/data
hub=/sys/bus/usb/devices/usb1
[ "$TUNED" -eq 0 ] || cat >/data/tuning-1-1-high.txt <<END
version 1
controller $(awk '{ print $NF }' $hub/manufacturer) $(cat $hub/serial)
trial 1
verdict sound
END

trap '' USR1 # the first may come while its libraries are still being loaded
LD_PRELOAD=/lib/camera_scene.so drone-feed --config /data/feed.toml >/tmp/log 2>&1 &
feed=$!
for _ in $(seq 60); do
  sleep 0.5
  kill -USR1 $feed || break
  ! grep -Eq 'inferences=[0-9]{2}' /tmp/log || break
done
sleep 0.5
span feed $feed USR1 "$SECONDS_COUNTED"

# The Coral stays open, with nothing to do.
echo 'inference_interval = 1000000' >>/data/feed.toml
kill -HUP $feed
sleep 0.4
mark idle
sleep 1
mark idle

grep -a Counters /tmp/log | tail -n 2
grep -av Counters /tmp/log | sed 's/^/LOG /'
[ "$SYMBOLS" -eq 0 ] || sed -n 's/^\([0-9a-f]*\) [tT] /SYMBOL \1 /p' /proc/kallsyms
echo FINISHED
reboot -f
