# shellcheck shell=dash disable=SC2154
# One run of drone-feed in the guest, which leaves what it saw in /rig/out. The kernel's command
# line sets DURATION, DELAY_MS, PAL, SENSOR, OLD_LIBCAMERA, SILENCE, RECORD and SETUP.
export PATH=/usr/sbin:/usr/bin
modprobe -a videobuf2-v4l2 videobuf2-vmalloc drm_kms_helper drm_shmem_helper
insmod /opt/stand-ins/encoder.ko start_delay_ms="$DELAY_MS"
insmod /opt/stand-ins/display.ko pal="$PAL"
# Beside the real nodes goes the name of a sensor, which the virtual camera does not have.
nodes=/sys/class/video4linux
cp -a $nodes /tmp/nodes
mkdir /tmp/nodes/v4l-subdev0
echo "$SENSOR 10-0036" >/tmp/nodes/v4l-subdev0/name
busybox mount --bind /tmp/nodes $nodes

libraries=/usr/lib/x86_64-linux-gnu camera=/opt/libcamera
if [ "$OLD_LIBCAMERA" = 1 ]; then camera=; else export BT601=1; fi
mkdir /tmp/plugins
for plugin in app coreelements debugutilsbad kms mpegtsmux rtp rtpmanager udp video4linux2 \
  videoconvertscale videoparsersbad videotestsrc x264; do
  ln -s "$libraries/gstreamer-1.0/libgst$plugin.so" /tmp/plugins
done
ln -s "$camera$libraries/gstreamer-1.0/libgstlibcamera.so" /tmp/plugins
export GST_PLUGIN_SYSTEM_PATH=/tmp/plugins GST_REGISTRY=/tmp/registry GST_REGISTRY_FORK=no
export LIBCAMERA_LOG_LEVELS=ERROR COUNT_NAPS=1

export LD_LIBRARY_PATH="$camera$libraries:/rig/lib"

# What a Pi has once it has started again: the hotspot's address, the UART and the service's folder.
busybox ip address add 10.42.0.1/32 dev lo
ln -s ttyS1 /dev/serial0
busybox mount -t tmpfs none /var/lib

configuration=/rig/profile.toml
if [ "$SETUP" ]; then
  cp -r /rig/card /tmp/card
  # The boot partition is FAT, as on a Pi.
  modprobe -a loop vfat nls_cp437 nls_ascii
  busybox truncate -s 40M /tmp/boot.img
  busybox mkdosfs /tmp/boot.img
  busybox mount -o loop /tmp/boot.img /tmp/card/boot/firmware
  cp /rig/card/boot/firmware/* /tmp/card/boot/firmware
  sync
  /rig/bin/tpuctl setup --root /tmp/card --video "$SETUP" --controller betaflight --tilt 60 --yes \
    >/rig/out/setup 2>&1
  # The image is read as it is now, which is what a power cut would leave.
  cp /tmp/boot.img /tmp/cut.img
  busybox mount -o loop,ro /tmp/cut.img /mnt
  cp /mnt/* /rig/out
  configuration=/tmp/card/etc/tpuinfer/drone-feed.toml
fi

set -- --config $configuration --model builtin --labels-file /rig/labels.txt --backend sim
[ "$RECORD" = 0 ] || set -- "$@" --record /tmp/recording
[ -z "$SETUP" ] || /rig/bin/drone-feed "$@" --check >/rig/out/check 2>&1
LD_PRELOAD=/opt/stand-ins/camera.so:/opt/stand-ins/preload.so \
  /rig/bin/drone-feed "$@" --duration "$DURATION" >/tmp/log 2>&1 &
feed=$!

until grep -q ^Encoder: /tmp/log || ! kill -0 $feed; do sleep 1; done
sleep $((DURATION / 3))
[ "$SILENCE" = 0 ] || touch /tmp/fall-silent
cd /rig/out || exit
cat /sys/kernel/debug/dri/0/state >planes
cat /sys/kernel/debug/dri/0/picture >screen.nv12
wait $feed
echo $? >status
cp /tmp/log log
cp -r /var/lib/drone-feed/sightings/0001 sightings
busybox dmesg >kernel
cat /sys/module/display/parameters/frames >shown
[ "$RECORD" = 0 ] || cat /tmp/recording/*.ts | tail -c $((188 * 30000)) >recording.ts
