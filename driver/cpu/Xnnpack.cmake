# Links XNNPACK into tpu_driver where it is found.
