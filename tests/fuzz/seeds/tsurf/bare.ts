# no header
GOCAD TSurf 1
HDR name:"fault"
ZPOSITIVE Elevation
VRTX 0 0 0 0
VRTX 1 1 0 0
VRTX 2 0 1 0
TRGL 0 1 2
END
