#!/bin/busybox sh
# shellcheck shell=dash
# The guest's only process tree. The kernel's command line sets RESULTS, COUNT, LARGE and STOP.
# shellcheck source=tests/rigs/kernel/start.sh
. /start.sh
camera="v4l2src extra-controls=c,osd_text_mode=2 ! $(cat /data/caps)"
coral="--firmware /data/firmware --backend usb"

# shellcheck disable=SC2086  # a pipeline is words
gst-launch-1.0 -q $camera ! identity eos-after=2 ! filesink location=/tmp/frame
gzip -c /tmp/frame | base64 | sed 's/^/FRAME /'
tpuctl list | sed 's/^/BEFORE /'

touch /tmp/results
# shellcheck disable=SC2086
gst-launch-1.0 --no-position $camera ! tpuinfer model=/data/model.tflite firmware=/data/firmware \
  large-chunks="$LARGE" threshold=0.01 results-file=/tmp/results ! fakesink &
pipeline=$!
while [ "$(wc -l </tmp/results)" -lt "$RESULTS" ] && kill -0 "$pipeline"; do sleep 1; done
# shellcheck disable=SC2086
tpuctl run /data/model.tflite $coral --tensor /data/tensor 2>&1 | sed 's/^/SECOND /'
if [ "$STOP" -eq 1 ]; then
  kill -INT "$pipeline"
  wait "$pipeline"
  echo "EXIT $?"
fi
head -n "$(wc -l </tmp/results)" /tmp/results | sed 's/^/RESULT /'

if [ "$COUNT" -gt 0 ]; then
  # shellcheck disable=SC2086
  tpuctl run /data/model.tflite $coral --tensor /data/tensor --dump /tmp/dump >/dev/null
  own_transport /data/model.tflite /data/tensor /data/firmware | cmp - /tmp/dump/output0.bin &&
    echo "USBFS same"
fi

# The difference between two runs leaves out what starting and stopping cost.
[ "$COUNT" -eq 0 ] || for flags in 1 $((COUNT + 1)) "1 --large-chunks" \
  "$((COUNT + 1)) --large-chunks"; do
  bench="tpuctl bench /data/model.tflite $coral --tensor /data/tensor --count $flags"
  # shellcheck disable=SC2086
  strace -f -c -o /tmp/calls $bench >/dev/null
  awk '$NF == "total" { print "CALLS", $4 }' /tmp/calls
  # shellcheck disable=SC2086
  /bin/time -f 'WAKEUPS %w' $bench >/dev/null
done
echo FINISHED
reboot -f
