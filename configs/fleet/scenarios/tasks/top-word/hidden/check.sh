#!/bin/sh
test "$(echo 'Rain, rain. Go away; RAIN!' | sh top.sh)" = rain
