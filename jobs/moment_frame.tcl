# A four-storey, three-bay steel moment frame with concentrated hinges. Units: kip, in, s.
# It is an example: its sections and hinge properties are typical, and not those of a real building.
wipe
model basic -ndm 2 -ndf 3

set g 386.089
set E 29000.0
set Fy 55.0                 ;# expected yield stress
set bay 240.0
set levels {0.0 180.0 336.0 492.0 648.0}
set floorWeight 700.0       ;# seismic weight of each floor, for this frame
set columnLoad 30.0         ;# the part of it on each column; the leaning column takes the rest
set zeta 0.02

# Area, second moment and plastic modulus
array set section {
    W21x57 {16.7 1170.0 129.0}   W24x76 {22.4 2100.0 200.0}   W24x94 {27.7 2700.0 254.0}
    W24x103 {30.3 3000.0 280.0}  W24x131 {38.6 4020.0 370.0}
}
set beams {W24x76 W24x76 W21x57 W21x57}
set outerColumns {W24x103 W24x103 W24x76 W24x76}
set innerColumns {W24x131 W24x131 W24x94 W24x94}

# Plastic rotation to the peak, rotation from there to no strength, and cyclic capacity
set beamHinge {0.025 0.17 1.1}
set columnHinge {0.022 0.15 1.3}

geomTransf Linear 1
geomTransf PDelta 2
set tag 1000

# An elastic member between two hinges. The hinges are n times as stiff as its elastic part, and
# the three in series have the section's own stiffness.
proc member {first second name hinge transformation} {
    global E Fy section tag
    lassign $section($name) A I Z
    lassign $hinge thetaP thetaPC lambda
    set n 10.0
    set L [expr {hypot([nodeCoord $second 1] - [nodeCoord $first 1], \
                       [nodeCoord $second 2] - [nodeCoord $first 2])}]
    set backbone [list $thetaP $thetaPC 0.2 [expr {1.1 * $Z * $Fy}] 1.1 0.3]
    set ends {}
    foreach joint [list $first $second] {
        lappend ends [incr tag]
        node $tag [nodeCoord $joint 1] [nodeCoord $joint 2]
        uniaxialMaterial IMKBilin $tag [expr {($n + 1) * 6 * $E * $I / $L}] \
            {*}$backbone {*}$backbone $lambda $lambda $lambda 1.0 1.0 1.0 1.0 1.0
        element zeroLength $tag $joint $tag -mat $tag -dir 3
        equalDOF $joint $tag 1 2
    }
    element elasticBeamColumn [incr tag] {*}$ends $A $E [expr {($n + 1) / $n * $I}] $transformation
}

# The node of floor f (0 is the base) on line c is 10 f + c. Line 5 is the leaning column.
for {set f 0} {$f <= 4} {incr f} {
    for {set c 1} {$c <= 5} {incr c} {
        node [expr {10 * $f + $c}] [expr {($c - 1) * $bay}] [lindex $levels $f]
    }
}
foreach c {1 2 3 4} {fix $c 1 1 1}
fix 5 1 1 0

uniaxialMaterial Elastic 1 $E
for {set f 1} {$f <= 4} {incr f} {
    foreach c {1 2 3 4} {
        set top [expr {10 * $f + $c}]
        set columns [expr {$c == 1 || $c == 4 ? $outerColumns : $innerColumns}]
        member [expr {$top - 10}] $top [lindex $columns $f-1] $columnHinge 2
        if {$c < 4} {member $top [expr {$top + 1}] [lindex $beams $f-1] $beamHinge 1}
        mass $top [expr {$floorWeight / $g / 4}] 0.0 0.0
    }
    # The leaning column has next to no bending stiffness, and a pin-ended link ties it on.
    set top [expr {10 * $f + 5}]
    element elasticBeamColumn [incr tag] [expr {$top - 10}] $top 1000.0 $E 1.0 2
    element truss [incr tag] [expr {$top - 1}] $top 1000.0 1
}

timeSeries Linear 1
pattern Plain 1 1 {
    foreach f {1 2 3 4} {
        foreach c {1 2 3 4} {load $f$c 0.0 -$columnLoad 0.0}
        load ${f}5 0.0 [expr {4 * $columnLoad - $floorWeight}] 0.0
    }
}
constraints Transformation
numberer RCM
system BandGeneral
test NormDispIncr 1e-8 20
algorithm Newton
integrator LoadControl 0.1
analysis Static
analyze 10
loadConst -time 0.0

# Rayleigh damping at the first and third modes. The hinges take none of it.
lassign [eigen 3] first - third
set w1 [expr {sqrt($first)}]
set w3 [expr {sqrt($third)}]
rayleigh [expr {2 * $zeta * $w1 * $w3 / ($w1 + $w3)}] 0.0 [expr {1.1 * 2 * $zeta / ($w1 + $w3)}] 0.0
