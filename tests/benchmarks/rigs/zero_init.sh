#!/bin/busybox sh
# shellcheck shell=dash
# Flies /data/$PROFILE.toml, and marks the span that the host is to count. With no profile, it plays
# /data/pipeline for that long, and prints its results.
# The kernel's command line sets PROFILE, COUNTED, TUNED and SYMBOLS.
# shellcheck source=tests/rigs/kernel/start.sh
. /start.sh

# The hotspot's address, a camera's sensor, and a flight controller.
ip link set lo up
ip address add 10.42.0.1/32 dev lo
mount -t tmpfs none /sys/class/video4linux
mkdir /sys/class/video4linux/v4l-subdev0
echo 'imx219 10-0010' >/sys/class/video4linux/v4l-subdev0/name
mkdir /dev/pts
mount -t devpts none /dev/pts
serial_autopilot /data/hover.tlog /dev/serial0 &

# What "tpuctl tune" leaves. Its trial would take the emulator many minutes.
export TPUINFER_STORE=/data
hub=/sys/bus/usb/devices/usb1
[ "$TUNED" -eq 0 ] || cat >/data/tuning-1-1-medium.txt <<END
version 1
controller $(awk '{ print $NF }' $hub/manufacturer) $(cat $hub/serial)
trial 1
verdict sound
END

if [ -z "$PROFILE" ]; then
  xargs gst-launch-1.0 -q </data/pipeline &
  for _ in $(seq 60); do [ -s /tmp/results ] || sleep 0.5; done
  sleep "$COUNTED"
  sed -n 's/\(.*\), "objects".*/RESULT \1}/p' /tmp/results
  echo FINISHED
  reboot -f
fi

trap '' USR1 # the first may come while its libraries are still being loaded
drone-feed --config "/data/$PROFILE.toml" >/tmp/log 2>&1 &
feed=$!
for _ in $(seq 60); do
  sleep 0.5
  kill -USR1 $feed || break
  ! grep -Eq 'inferences=[0-9]{2}' /tmp/log || break
done
if grep -q '^\[web]' "/data/$PROFILE.toml"; then
  for route in video events; do wget -q -O /dev/null "http://10.42.0.1:8080/api/$route" & done
fi
sleep 3

totals() {
  echo "TOTALS interrupts $(awk '/usb/ { print $2 }' /proc/interrupts)" \
    "sent $(cat /sys/class/net/lo/statistics/tx_bytes)" \
    "switches $(awk '/^ctxt/ { print $2 }' /proc/stat) seconds $(cut -d ' ' -f 1 /proc/uptime)"
}
totals
count_span $feed "$COUNTED"
totals
grep ' r-xp ' /proc/$feed/maps | sed 's/^/MAP /'
echo "SIGHTINGS $(find /tmp/sightings -name '*-around.jpg' | wc -l)"

# The Coral stays open, with nothing to do.
sed -i 's/^\[inference]/&\ninference_interval = 1000000/' "/data/$PROFILE.toml"
kill -HUP $feed
sleep 0.5
totals
sleep 1
totals

grep -a Counters /tmp/log | tail -n 2
grep -av Counters /tmp/log | sed 's/^/LOG /'
[ "$SYMBOLS" -eq 0 ] || sed -n 's/^\([0-9a-f]*\) [tT] /SYMBOL \1 /p' /proc/kallsyms
echo FINISHED
reboot -f
