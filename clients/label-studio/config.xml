<View>
  <Image name="image" value="$image" zoom="true"/>

  <Header value="Labels"/>
  <BrushLabels name="labels" toName="image" smart="false">
    <Label value="vehicle" background="#00008e"/>
    <Label value="ground" background="#804080"/>
    <Label value="building" background="#464646"/>
    <Label value="people" background="#dc143c"/>
    <Label value="tree" background="#6b8e23"/>
    <Label value="sky" background="#4682b4"/>
    <Label value="other" background="#faaa1e"/>
  </BrushLabels>

  <Header value="Click an object"/>
  <KeyPointLabels name="click" toName="image" smart="true">
    <Label value="vehicle" background="#00008e"/>
    <Label value="ground" background="#804080"/>
    <Label value="building" background="#464646"/>
    <Label value="people" background="#dc143c"/>
    <Label value="tree" background="#6b8e23"/>
    <Label value="sky" background="#4682b4"/>
    <Label value="other" background="#faaa1e"/>
  </KeyPointLabels>

  <Header value="Draw a box around an object"/>
  <RectangleLabels name="box" toName="image" smart="true">
    <Label value="vehicle" background="#00008e"/>
    <Label value="ground" background="#804080"/>
    <Label value="building" background="#464646"/>
    <Label value="people" background="#dc143c"/>
    <Label value="tree" background="#6b8e23"/>
    <Label value="sky" background="#4682b4"/>
    <Label value="other" background="#faaa1e"/>
  </RectangleLabels>
</View>
